-- A row if two reviews with the same key differ in a column.
SELECT 1 AS varies
FROM (
    SELECT
        {{ key }} AS id,
        {{ column | identifier }} AS cell
    FROM rfair_reviews AS reviews -- noqa: AL05
)
WHERE id IS NOT NULL
GROUP BY id
HAVING min(cell) != max(cell)
LIMIT 1 -- noqa: AM09
