-- The ranked reviews in their new places, where none ties, without the columns that only the output needs.
SELECT
    moves.position,
    moves.previous_position,
    {% for end in ['first', 'last'] %}
        NULL::BIGINT AS tie_{{ end }},
        reviews.tie_{{ end }} AS previous_{{ end }},
    {% endfor %}
    {% for column in columns %}
        reviews.{{ column | identifier }},
    {% endfor %}
    reviews.item_id
FROM {{ labelled_reviews }} AS reviews
INNER JOIN {{ lists }} AS lists ON reviews.item_id = lists.item_id AND reviews.snapshot = lists.snapshot
INNER JOIN {{ moves }} AS moves ON lists.list = moves.list AND reviews.position = moves.previous_position
