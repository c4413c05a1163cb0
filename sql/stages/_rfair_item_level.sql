-- The public columns and rows of _rfair_item_rows.
-- Stage: by item
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_item_level(item_rows) AS TABLE
SELECT
    group_by,
    item_id,
    group_name,
    reviews,
    {{ fragments.measures | join(',\n    ') }}
FROM query_table(item_rows)
WHERE reviews > 0
ORDER BY group_by, item_id, group_name;
