-- The stored rows, as the stage `ranked_reviews`.
{% import 'templates/coded/wanted.jinja' as wanted %}
SELECT
    items.item_id,
    {% for name, sql in columns.items() %}
        {{ sql }} AS {{ name }},
    {% endfor %}
    reviews.position::BIGINT AS position
FROM {{ rows }} AS reviews
INNER JOIN {{ items }} AS items ON reviews.item = items.item
WHERE {{ wanted.is_wanted(query_rows) }}
