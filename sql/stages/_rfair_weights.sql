-- The attention of each item: that of the queries or, without any, the same for every item.
-- Stage: by item
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_weights(query_rows, item_rows, queries, top_items) AS TABLE
SELECT
    query,
    item_key,
    weight,
    shown
FROM query_table(query_rows)
UNION ALL
SELECT
    NULL AS query,
    {{ fragments.key_text('item_id') }} AS item_key,
    1 AS weight,
    TRUE AS shown
FROM query_table(item_rows)
WHERE CASE
    WHEN queries IS NOT NULL THEN FALSE
    WHEN top_items IS NULL THEN TRUE
    ELSE error('top_items cuts the items of a query, and there is no query. Give one, or leave top_items out.')
END
GROUP BY item_id;
