-- Each group's lift in each slice, less its lift in the baseline. The variance is that of ψ in the
-- slice and −ψ in the baseline, so that an item or a reviewer that is in both is compared with itself.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_comparison(
    weighted_reviews, lifts, cut_lists, cut_offs, baseline, alpha, min_effect, min_reviews
) AS TABLE
WITH _rfair_slice_names AS MATERIALIZED (
    SELECT DISTINCT
        slice,
        slice = {{ fragments.label('baseline') }} AS is_baseline
    FROM query_table(lifts)
),

_rfair_baseline_check AS (
    SELECT
        CASE
            WHEN count(slice) = 0
                THEN error('compare needs slice_by: what tells before from after, or one arm from another.')
            WHEN NOT bool_or(is_baseline)
                THEN error(concat(
                    'The baseline ', {{ fragments.label('baseline') }}, ' is not among the slices. Choose from: ',
                    array_to_string(list(slice ORDER BY {{ fragments.by_slice }})[:12], ', '),
                    CASE WHEN count(*) > 12 THEN ' and others' END, '.'
                ))
            WHEN count(*) = 1
                THEN error('The baseline is the only slice, so there is nothing to compare. Check slice_by.')
            ELSE TRUE
        END AS is_valid
    FROM _rfair_slice_names
),

_rfair_sides AS MATERIALIZED (
    SELECT
        lifted.*,
        slices.is_baseline,
        max(CASE WHEN slices.is_baseline THEN lifted.family END)
            OVER (PARTITION BY lifted.group_by, lifted.query) AS baseline_family,
        dense_rank() OVER (ORDER BY lifted.group_by, lifted.query, lifted.group_name)::INTEGER AS group_number
    FROM query_table(lifts) AS lifted
    INNER JOIN _rfair_slice_names AS slices USING (slice)
),

_rfair_baseline_sides AS (
    SELECT * FROM _rfair_sides
    WHERE is_baseline
),

-- A group that only one side has keeps its row.
_rfair_compared_groups AS (
    SELECT
        slices.slice,
        sides.group_by,
        sides.query,
        sides.group_name,
        sides.group_number
    FROM _rfair_baseline_sides AS sides
    CROSS JOIN _rfair_slice_names AS slices
    UNION
    SELECT
        slice,
        group_by,
        query,
        group_name,
        group_number
    FROM _rfair_sides
),

-- The baseline is among them, as its own sums are needed.
_rfair_differences AS MATERIALIZED (
    SELECT
        compared.*,
        later.estimate,
        later.estimate AS test,
        later.family,
        later.baseline_family,
        later.s,
        earlier.s AS baseline_s,
        least(coalesce(later.reviews, 0), coalesce(earlier.reviews, 0)) AS reviews,
        later.exposure_lift,
        earlier.exposure_lift AS baseline_lift,
        later.exposure_lift - earlier.exposure_lift AS effect,
        effect AS difference,
        0 AS least_variance,
        1 AS stretch
    FROM _rfair_compared_groups AS compared
    LEFT JOIN _rfair_sides AS later USING (slice, group_number)
    LEFT JOIN _rfair_baseline_sides AS earlier ON compared.group_number = earlier.group_number
),

_rfair_defined_differences AS (
    SELECT * FROM _rfair_differences
    WHERE effect IS NOT NULL
),

_rfair_difference_moments AS (
    SELECT
        *,
        items AS telling_items,
        NULL::DOUBLE AS design_effect
    FROM _rfair_paired_moments(weighted_reviews, '_rfair_sides', '_rfair_defined_differences')
),

_rfair_difference_tests AS (
    SELECT * FROM _rfair_t_test('_rfair_differences', '_rfair_difference_moments')
    WHERE slice != {{ fragments.label('baseline') }}
),

_rfair_judged_differences AS (
    SELECT * FROM _rfair_judged('_rfair_difference_tests', cut_lists, alpha, min_effect, min_reviews, 'higher', 'lower')
)

SELECT
    judged.slice,
    judged.group_by,
    judged.query,
    judged.group_name,
    judged.exposure_lift,
    judged.baseline_lift,
    judged.difference,
    judged.low AS difference_low,
    judged.high AS difference_high,
    judged.p_value,
    judged.p_adjusted,
    judged.verdict,
    depth.*
-- The outer join makes the check run, even where nothing is compared.
FROM _rfair_baseline_check AS checked
CROSS JOIN query_table(cut_offs) AS depth
LEFT JOIN _rfair_judged_differences AS judged ON TRUE
WHERE checked.is_valid
ORDER BY {{ fragments.by_slice }}, group_by, query, group_name;
