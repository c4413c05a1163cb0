-- The table of rfair_estimate.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_estimation(judged_estimates, cut_offs) AS TABLE
SELECT
    group_by,
    query,
    group_name,
    labelled,
    exposure_lift,
    lift_low,
    lift_high,
    p_value,
    p_adjusted,
    verdict,
    cut.*
FROM query_table(judged_estimates)
CROSS JOIN query_table(cut_offs) AS cut
ORDER BY group_by, query, group_name;
