-- The stored rows as a stage takes them: with their item's id, and the columns that never vary.
SELECT
    items.item_id,
    {% for name, sql in constants.items() %}
        {{ sql }} AS {{ name }},
    {% endfor %}
    reviews.* REPLACE (reviews.position::BIGINT AS position)
FROM {{ rows }} AS reviews
INNER JOIN {{ items }} AS items ON reviews.item = items.item
