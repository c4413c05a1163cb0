-- The table of rfair_sample: the drawn reviews with an empty `label`. So that the labeller is blind, it leaves out
-- what tells their position, and the columns that `telling` reads, unless they look like the review's own words.
-- Stage: overall
{% import 'checks/naming.jinja' as naming %}
{% set ours = 'review_id|label|chance|sample_(row|size)|_?rfair_.*|(source_row|filename|rowid)([_:]\\d+)*' %}
{% set places = '(.*[_ ])?(position|rank|page|index)|tie_(first|last)|exposure' %}
{% set named -%}
    list_filter(
        regexp_extract_all(
            lower(json_serialize_sql('SELECT 1 ORDER BY ' || array_to_string(list_append(telling, 'NULL'), chr(10) || ', '))::VARCHAR),
            '{{ naming.mention }}', 1
        ),
        lambda name: NOT regexp_matches(name, '^(review_?)?(text|body|content|comment|title|summary|review)$')
    )
{%- endset %}
CREATE OR REPLACE MACRO _rfair_sample(drawn, source, item_id, review_id, telling) AS TABLE
WITH _rfair_keyed_source AS NOT MATERIALIZED (
    SELECT * FROM query(concat(
        'SELECT *, ', _rfair_review_key_sql(review_id, item_id), ' AS _rfair_key',
        ' FROM (SELECT *, NULL::BOOLEAN AS _rfair_none FROM ', _rfair_scan_sql(source), ') AS reviews'
    ))
),

_rfair_drawn_rows AS (
    SELECT DISTINCT ON (reviews._rfair_key)
        reviews.*,
        chosen AS _rfair_drawn
    FROM _rfair_keyed_source AS reviews
    INNER JOIN query_table(drawn) AS chosen ON reviews._rfair_key = chosen.review_key
    ORDER BY reviews._rfair_key, reviews.source_row
)

SELECT
    _rfair_key AS review_id,
    NULL::VARCHAR AS label,
    COLUMNS(lambda name: NOT regexp_full_match(lower(name), '{{ ours }}|{{ places }}')
    AND NOT list_contains({{ named }}, lower(name))),
    _rfair_drawn.chance,
    _rfair_drawn.sample_row,
    _rfair_drawn.sample_size
FROM _rfair_drawn_rows
ORDER BY _rfair_drawn.sample_row;
