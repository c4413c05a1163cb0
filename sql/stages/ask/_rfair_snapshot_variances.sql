-- The variance of each difference in the two-sample t-test on the snapshots' own lifts, which feels a shock
-- that all items share. It takes five snapshots in all.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_snapshot_variances(compared_cells, halves) AS TABLE
WITH _rfair_snapshot_lifts AS (
    SELECT
        side,
        fsum(weight * exposure) / fsum(written * due) AS lift
    FROM query_table(compared_cells)
    GROUP BY side, snapshot
    HAVING sum(due) > 0
),

_rfair_side_spreads AS (
    SELECT
        side,
        count(*) AS snapshots,
        count(*) * var_pop(lift) AS squares
    FROM _rfair_snapshot_lifts
    GROUP BY side
)

SELECT
    comparison AS estimate,
    sum(squares) / (sum(snapshots) - 2) * sum(1 / snapshots) AS variance,
    sum(snapshots)::DOUBLE - 2 AS df
FROM _rfair_side_spreads
INNER JOIN query_table(halves) USING (side)
GROUP BY comparison
HAVING sum(snapshots) >= 5;
