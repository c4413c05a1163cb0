-- What the solvers need of each review, by list and position.
SELECT
    reviews.position,
    codes.code,
    curve.exposure AS attention,
    coalesce(reviews.utility, 'nan'::DOUBLE) AS utility
FROM {{ labelled_reviews }} AS reviews
INNER JOIN {{ lists }} AS lists ON reviews.item_id = lists.item_id AND reviews.snapshot = lists.snapshot
INNER JOIN {{ codes }} AS codes
    ON {% for name in group_columns %}reviews.{{ name }} = codes.{{ name }}{{ ' AND ' if not loop.last }}{% endfor %}

INNER JOIN {{ curve }} AS curve ON reviews.position = curve.position
ORDER BY lists.list, reviews.position
