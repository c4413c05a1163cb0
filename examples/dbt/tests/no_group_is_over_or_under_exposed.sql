-- Fails with a row for each disparity.
SELECT group_by, group_name, exposure_lift, lift_low, lift_high, verdict
FROM {{ ref('exposure_summary') }}
WHERE verdict IN ('over-exposed', 'under-exposed')
