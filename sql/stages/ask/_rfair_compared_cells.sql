-- The rows of `cells` on both sides of each comparison: `sign` is 1 in the slice, and −1 in the baseline. A comparison
-- is numbered by the slice's estimate. Its twin within items has the negative of that number. There, `scale` weighs each
-- item so that the group is due the same on both sides, and an item that lacks the group on one side is left out.
-- `estimate` numbers the sides of all comparisons.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_compared_cells(cells, differences) AS TABLE
WITH _rfair_halves AS (
    SELECT
        estimate AS comparison,
        unnest([estimate, baseline_estimate]) AS own_estimate,
        unnest([1, -1]) AS sign
    FROM query_table(differences)
    WHERE effect IS NOT NULL AND NOT is_baseline
),

_rfair_held_cells AS MATERIALIZED (
    SELECT
        halves.*,
        cell.* EXCLUDE (estimate, is_concentrated, exposure_lift)
    FROM query_table(cells) AS cell
    INNER JOIN _rfair_halves AS halves ON cell.estimate = halves.own_estimate
),

_rfair_item_dues AS (
    SELECT
        comparison,
        item_id,
        sum(weight * mean * written) FILTER (sign > 0) AS later,
        sum(weight * mean * written) FILTER (sign < 0) AS earlier
    FROM _rfair_held_cells
    GROUP BY comparison, item_id
    HAVING later > 0 AND earlier > 0
),

_rfair_scaled_cells AS (
    SELECT
        *,
        2 * CASE WHEN sign > 0 THEN earlier ELSE later END / (later + earlier) AS scale
    FROM _rfair_held_cells
    INNER JOIN _rfair_item_dues USING (comparison, item_id)
)

SELECT
    *,
    2 * comparison + (sign > 0)::INTEGER AS estimate
FROM (
    SELECT * FROM _rfair_held_cells
    UNION ALL BY NAME
    SELECT
        * EXCLUDE (later, earlier)
        REPLACE (-comparison AS comparison, scale * weight AS weight, scale * weight * mean AS due)
    FROM _rfair_scaled_cells
);
