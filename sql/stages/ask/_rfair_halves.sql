-- The two sides of each comparison: `sign` is 1 for the slice, and −1 for the baseline. A comparison has the number
-- of the slice's estimate, and each `side` that of its own, so that the baseline is summed once for all slices.
-- Its twin within items has the negative number, and sides of its own.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_halves(differences) AS TABLE
SELECT
    estimate * kinds.kind AS comparison,
    signs.sign,
    CASE WHEN signs.sign > 0 THEN estimate ELSE baseline_estimate END AS own_estimate,
    CASE WHEN kinds.kind > 0 THEN own_estimate ELSE 2 * comparison + (signs.sign > 0)::INTEGER END AS side
FROM query_table(differences)
CROSS JOIN (VALUES (1), (-1)) AS kinds (kind)
CROSS JOIN (VALUES (1), (-1)) AS signs (sign)
WHERE effect IS NOT NULL AND NOT is_baseline;
