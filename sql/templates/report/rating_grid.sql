-- The lists' plain and perceived means, counted on a grid, so that any number of them can be drawn.
WITH _rfair_grid AS (
    SELECT nullif(max(greatest(mean, perceived)) - min(least(mean, perceived)), 0) / 40 AS step
    FROM {{ ratings }}
)

SELECT
    avg(lists.mean) AS mean,
    avg(lists.perceived) AS perceived,
    count(*) AS items
FROM {{ ratings }} AS lists, _rfair_grid AS grid
WHERE lists.perceived IS NOT NULL AND lists.reading = 0
GROUP BY round(lists.mean / grid.step), round(lists.perceived / grid.step)
ORDER BY ALL
