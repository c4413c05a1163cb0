-- The weights that stand for no query: every item counts the same.
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_every_item(item_rows) AS TABLE
SELECT
    NULL::VARCHAR AS query,
    {{ fragments.key_text('item_id') }} AS item_key,
    1::DOUBLE AS weight,
    TRUE AS shown
FROM query_table(item_rows)
GROUP BY item_id;
