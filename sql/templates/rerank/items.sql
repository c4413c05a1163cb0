-- The query in its new order. It has no rows without a query, and for a pooled log.
SELECT DISTINCT
    lists.query,
    lists.query_item AS item_id,
    moves.position,
    lists.position AS previous_position,
    coalesce(lists.tie_first, moves.position) AS tie_first,
    coalesce(lists.tie_last, moves.position) AS tie_last
FROM {{ lists }} AS lists
INNER JOIN {{ moves }} AS moves ON lists.list = moves.list
WHERE lists.query IS NOT NULL
ORDER BY moves.position
