-- Fails with a row for each disparity, and for each group of a grouping in which none was tested.
SELECT group_by, group_name, exposure_lift, lift_low, lift_high, p_adjusted, verdict, top_k, top_items
FROM {{ ref('exposure_summary') }}
QUALIFY verdict IN ('over-exposed', 'under-exposed') OR count(p_adjusted) OVER (PARTITION BY group_by) = 0
