-- As much of a summary as a person can read: the rows of the queries with the widest disparities
-- (`shown`), and each group's widest gap under each verdict, whatever its query.
WITH _rfair_gaps AS (
    SELECT
        *,
        abs(ln(greatest(exposure_lift, 1e-300))) AS gap,
        count(*) OVER (PARTITION BY group_by, group_name, verdict) AS queries_alike,
        count(DISTINCT query) OVER () AS queries
    FROM {{ summary }}
),

_rfair_query_gaps AS (
    SELECT
        *,
        max(if(verdict LIKE '%-exposed', gap, 0)) OVER (PARTITION BY query) AS query_gap
    FROM _rfair_gaps
)

SELECT
    * EXCLUDE (query_gap),
    dense_rank() OVER (ORDER BY query_gap DESC, query ASC) <= {{ most_queries }} AS shown
FROM _rfair_query_gaps
QUALIFY shown OR row_number() OVER (PARTITION BY group_by, group_name, verdict ORDER BY gap DESC, query ASC) = 1
ORDER BY
    list_position({{ groupings | literal }}, group_by),
    list_position({{ queries | literal }}::VARCHAR[], query),
    query,
    group_name
