-- The summaries of the two orders, side by side.
SELECT
    earlier.group_by,
    earlier.query,
    earlier.group_name,
    earlier.reviews,
    earlier.exposure_lift AS lift_before,
    later.exposure_lift AS lift_after,
    earlier.verdict AS verdict_before,
    later.verdict AS verdict_after
FROM {{ before }} AS earlier
INNER JOIN {{ after }} AS later ON earlier.group_name = later.group_name
ORDER BY earlier.group_name
