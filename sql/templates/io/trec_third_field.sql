-- What the last of three fields is: a rank, a score, or NULL if it could be either. A run lists its best first.
WITH _rfair_steps AS (
    SELECT
        *,
        number - lag(number) OVER (PARTITION BY query_id ORDER BY line ASC) AS step
    FROM {{ lines }}
),

_rfair_queries AS (
    SELECT
        bool_and(number >= 0 AND number = round(number)) AS is_whole,
        min(number) <= 1 AND count(DISTINCT number) = count(*) AS counts_places,
        coalesce(bool_or(step > 0), FALSE) AS rises,
        coalesce(bool_or(step < 0), FALSE) AS falls
    FROM _rfair_steps
    GROUP BY query_id
)

SELECT
    CASE
        WHEN bool_and(is_whole AND counts_places) THEN CASE WHEN bool_or(rises) OR NOT bool_or(falls) THEN 'rank' END
        WHEN bool_or(falls) OR NOT bool_or(rises) THEN 'score'
    END AS field
FROM _rfair_queries
