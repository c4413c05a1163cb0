-- The reviews in their new order. `columns` maps each name to a column of `labelled_reviews`.
SELECT
    reviews.item_id,
    moves.position,
    moves.previous_position
    {% for name, column in columns.items() %}
        , reviews.{{ column }} AS {{ name | identifier }}
    {% endfor %}
FROM {{ labelled_reviews }} AS reviews
INNER JOIN {{ lists }} AS lists ON reviews.item_id = lists.item_id AND reviews.snapshot = lists.snapshot
INNER JOIN {{ moves }} AS moves ON lists.list = moves.list AND reviews.position = moves.previous_position
ORDER BY moves.list, moves.position
