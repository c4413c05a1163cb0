-- A number for each item that has reviews.
{% import 'templates/coded/wanted.jinja' as wanted %}
WITH _rfair_ids AS (
    SELECT DISTINCT {{ item_id }} AS item_id FROM rfair_reviews AS reviews -- noqa: AL05
)

SELECT
    (row_number() OVER ())::INTEGER AS item,
    items.item_id,
    {{ wanted.is_wanted(query_rows) }} AS is_ranked
FROM _rfair_ids AS items
WHERE items.item_id IS NOT NULL
