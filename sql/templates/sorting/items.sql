-- A number for each item that has reviews. Numbers sort faster than ids, and take less room.
{% import 'fragments.jinja' as fragments %}
WITH _rfair_ids AS (
    SELECT
        {{ item_id }} AS item_id,
        count(*) AS reviews
    FROM rfair_reviews AS reviews -- noqa: AL05
    GROUP BY 1 -- noqa: AM06
)

SELECT
    (row_number() OVER (ORDER BY item_id))::INTEGER AS item,
    item_id,
    {{ fragments.key_text('item_id') }} AS item_key,
    reviews
FROM _rfair_ids
