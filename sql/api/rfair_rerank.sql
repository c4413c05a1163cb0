-- reviews:  item_id  position  side
--           B1       1         X
--           B1       2         Y
--           B1       3         Y
--
-- policy:  group_by  group_name  keep   factor  cap  seed  draw
--          side      X           order  1000    1    0     1
--          side      Y           order  1       1    0     1
--
-- FROM rfair_rerank('reviews', 'side', 'policy');
--
--   item_id  position  previous_position  side  source_row
--   B1       1         2                  Y     2
--   B1       2         1                  X     1
--   B1       3         3                  Y     3
{% import 'api/interface.jinja' as interface %}
{% import 'fragments.jinja' as fragments %}
{% set group_column = "concat(', group_', number, ' AS \"', replace(each['name'], '\"', '\"\"'), '\"')" %}
{% set options = interface.review_options | reject('eq', 'exposure') | list + ['slice_by'] %}
{% set slicing =
    "array_to_string(list_transform(_rfair_groupings(slice_by), lambda each: each['name']), ', ')" %}
{% set supplied = {'policy': 'policy', 'slicing': slicing, 'query_rows': 'NULL', 'with_whole_rows': 'TRUE'} %}
CREATE OR REPLACE MACRO rfair_rerank(
    source, group_by, policy,
    {{ parameters(options) }}
) AS TABLE
WITH _rfair_moved AS (
    {{ interface.measure('reranked', options, supplied, "[{'name': 'whole', 'sql': '_rfair_whole_row'}]") }}
)

-- A column whose name is taken gets a suffix. So goes the source's position, or a group that is a column.
-- The source's ties are those of the order before.
SELECT COLUMNS(lambda name: NOT list_contains(
    ['item_id_1', 'position_1', 'previous_position_1', 'source_row_1', 'rowid', 'rowid_1', 'tie_first', 'tie_last']
    || list_transform(_rfair_groupings(group_by), lambda each: lower(each['name']) || '_1'),
    replace(lower(name), ':', '_')
))
FROM query(
    'SELECT item_id, position, previous_position, unnest(whole)'
    || {{ fragments.joined('_rfair_groupings(group_by)', group_column) }} -- noqa: PRS
    || ' FROM _rfair_moved AS moved ORDER BY moved.item_id, moved.snapshot, moved.position'
);

COMMENT ON MACRO TABLE rfair_rerank IS 'The rows in the order that a policy gives them'; -- noqa: PRS
