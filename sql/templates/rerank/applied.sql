-- The row that takes each slot under a policy. Rows are numbered by list and previous position.
SELECT row_number() OVER (ORDER BY lists.list, reviews.previous_position) - 1 AS taken_by
FROM {{ reranked }} AS reviews
INNER JOIN {{ lists }} AS lists ON reviews.item_id = lists.item_id AND reviews.snapshot = lists.snapshot
ORDER BY lists.list, reviews.position
