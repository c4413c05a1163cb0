-- The `estimate` of each lead's members, with their lift.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_lead_estimates(lifts) AS TABLE
SELECT
    estimate,
    family,
    group_by::INTEGER AS lead,
    n,
    exposure_lift
FROM query_table(lifts)
WHERE is_subject;
