-- The lists, numbered from 0: a query's items in its order, reviewed or not, or else every item.
{% import 'fragments.jinja' as fragments %}
WITH _rfair_reviewed AS (
    SELECT
        item_id,
        sum(written)::BIGINT AS length
    FROM {{ item_rows | identifier }}
    GROUP BY item_id
)

SELECT
    results.query,
    results.weight,
    {% if has_query %}
        results.position,
        results.item_id AS query_item,
    {% else %}
        NULL::BIGINT AS position,
        reviewed.item_id AS query_item,
    {% endif %}
    reviewed.item_id,
    coalesce(reviewed.length, 0) AS length,
    row_number() OVER (ORDER BY {% if has_query %}results.position{% else %}reviewed.item_id{% endif %}) - 1 AS list
FROM {{ weights | identifier }} AS results
LEFT JOIN _rfair_reviewed AS reviewed ON results.item_key = {{ fragments.key_text('reviewed.item_id') }}
