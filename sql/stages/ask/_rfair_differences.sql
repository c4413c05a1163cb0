-- Each group's lift in each slice, less its lift in the baseline: the `effect`. A group that only one side has
-- keeps its row. The baseline is compared with itself too, as its own sums are needed.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_differences(sides) AS TABLE
WITH _rfair_baseline_sides AS (
    SELECT * FROM query_table(sides)
    WHERE is_baseline AND is_subject
),

_rfair_compared_slices AS (
    SELECT DISTINCT
        slice,
        is_baseline
    FROM query_table(sides)
),

_rfair_compared_groups AS (
    SELECT
        slices.slice,
        slices.is_baseline,
        earlier.group_by,
        earlier.query,
        earlier.reading,
        earlier.group_name,
        earlier.group_number
    FROM _rfair_baseline_sides AS earlier
    CROSS JOIN _rfair_compared_slices AS slices
    UNION
    SELECT
        slice,
        is_baseline,
        group_by,
        query,
        reading,
        group_name,
        group_number
    FROM query_table(sides)
    WHERE is_subject
)

SELECT
    compared.*,
    later.estimate,
    earlier.estimate AS baseline_estimate,
    later.family,
    later.baseline_family,
    later.s,
    earlier.s AS baseline_s,
    least(coalesce(later.reviews, 0), coalesce(earlier.reviews, 0)) AS reviews,
    later.exposure_lift,
    earlier.exposure_lift AS baseline_lift,
    later.exposure_lift - earlier.exposure_lift AS effect
FROM _rfair_compared_groups AS compared
LEFT JOIN query_table(sides) AS later USING (slice, group_number)
LEFT JOIN _rfair_baseline_sides AS earlier ON compared.group_number = earlier.group_number;
