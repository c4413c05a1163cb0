-- The rows of `cells` on each side of `halves`. Within items, `scale` weighs each item so that the group is due the
-- same on both sides, and an item that lacks the group on one side is left out.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_compared_cells(cells, differences, halves) AS TABLE
WITH _rfair_item_dues AS MATERIALIZED (
    SELECT
        estimate,
        item_id,
        sum(weight * mean * written) AS due
    FROM query_table(cells)
    GROUP BY estimate, item_id
    HAVING sum(weight * mean) > 0
),

_rfair_later_dues AS MATERIALIZED (
    SELECT
        dues.*,
        compared.baseline_estimate
    FROM _rfair_item_dues AS dues
    INNER JOIN query_table(differences) AS compared USING (estimate)
),

_rfair_item_scales AS MATERIALIZED (
    SELECT
        half.side,
        half.own_estimate AS estimate,
        later.item_id,
        2 * CASE WHEN half.sign > 0 THEN earlier.due ELSE later.due END / (later.due + earlier.due) AS scale
    FROM _rfair_later_dues AS later
    INNER JOIN _rfair_item_dues AS earlier
        ON later.baseline_estimate = earlier.estimate AND later.item_id = earlier.item_id
    INNER JOIN query_table(halves) AS half ON -later.estimate = half.comparison
)

SELECT
    *,
    estimate AS side
FROM query_table(cells)
UNION ALL BY NAME
SELECT * REPLACE (scale * weight AS weight, scale * weight * mean AS due)
FROM query_table(cells)
INNER JOIN _rfair_item_scales USING (estimate, item_id);
