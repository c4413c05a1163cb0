-- reviews:  item_id  votes  stars
--           B1       2      5
--           B1       7      1
--
-- FROM rfair_ranking('reviews', 'stars > 3 AS happy', order_by := 'votes DESC') ORDER BY position;
--
--   item_id  position  utility  happy  votes  stars  source_row  tie_first  tie_last
--   B1       1         NULL     false  7      1      2           1          1
--   B1       2         NULL     true   2      5      1           2          2
{% import 'api/interface.jinja' as interface %}
{% import 'fragments.jinja' as fragments %}
{% set options = interface.review_options %}
{% set ranking = chain('validated', options, dict(
    interface.derived, query_rows='NULL', with_whole_rows='TRUE', with_ties='TRUE',
    carried="[{'name': 'whole', 'sql': '_rfair_whole_row'}, {'name': 'author', 'sql': '_rfair_person'}]"
)) %}
{# What comes after the source's columns, and takes the place of one with its name. #}
{% set last = "list_filter([
    {'name': 'reviewer_id', 'sql': CASE WHEN reviewer_id != 'reviewer_id' OR snapshot IS NOT NULL THEN 'author' END},
    {'name': 'snapshot', 'sql': CASE WHEN snapshot IS NOT NULL THEN 'snapshot' END},
    {'name': 'exposure', 'sql': CASE WHEN exposure IS NOT NULL THEN 'observed' END},
    {'name': 'tie_first', 'sql': 'shares_from'},
    {'name': 'tie_last', 'sql': 'shares_to'}
], lambda each: each['sql'] IS NOT NULL)" %}
{% set names = "list_transform(_rfair_groupings(group_by), lambda each: lower(each['name']))" %}
{% set group_column = "concat(', _rfair_row.group_', number, ' AS \"', replace(each['name'], '\"', '\"\"'), '\"')" %}
{% set last_column = "concat(', _rfair_row.', each['sql'], ' AS ', each['name'])" %}
{% set taken = names ~ " || list_transform(" ~ last ~ ", lambda each: each['name'])" %}
CREATE OR REPLACE MACRO rfair_ranking(
    source, group_by,
    {{ parameters(options) }}
) AS TABLE
WITH {{ ranking.ctes }},

_rfair_verified AS (
    SELECT
        *,
        coalesce(tie_first, position) AS shares_from,
        coalesce(tie_last, position) AS shares_to
    FROM _rfair_the_ranked_reviews
    WHERE (SELECT verified.is_valid FROM {{ ranking.call }} AS verified)
)

SELECT * FROM query(concat(
    CASE
        WHEN list_has_any({{ names }}, ['item_id', 'position', 'utility', 'source_row'])
            THEN error('A group cannot be named item_id, position, utility or source_row. Add: AS label')
    END,
    'SELECT _rfair_row.item_id, _rfair_row.position, _rfair_row.utility',
    {{ fragments.joined('_rfair_groupings(group_by)', group_column) }}, -- noqa: PRS
    $$, COLUMNS(lambda name: lower(name) NOT IN (''$$,
    {{ fragments.joined(taken, "', ''' || replace(each, '''', '''''') || ''''") }}, -- noqa: PRS
    $$) AND NOT regexp_full_match(
        name, '(?i)item_id|position|utility|_rfair_.*|rowid|(rowid|source_row|filename)[_:]1'
    ))$$,
    {{ fragments.joined(last, last_column) }}, -- noqa: PRS
    ' FROM (SELECT _rfair_verified AS _rfair_row, unnest(whole) FROM _rfair_verified)'
));

COMMENT ON MACRO TABLE rfair_ranking IS 'Each review with its position and groups, as a source for the other macros'; -- noqa: PRS
