-- The factor by which bursts of a group raise a variance: estimate, design_effect. It has a row only
-- where that is above 1, and the lists are in order of time. In any other, a run of one group is the finding.
-- Stage: overall, inlined
CREATE OR REPLACE MACRO _rfair_design_effects(lag_sums) AS TABLE
SELECT
    estimate,
    1 + 2 * sum(dd * gg) FILTER (lag > 0) / nullif(sum(dd * gg) FILTER (lag = 0), 0) AS design_effect
FROM query_table(lag_sums)
GROUP BY estimate
HAVING design_effect > 1 AND (sum(rising) > 0) != (sum(falling) > 0);
