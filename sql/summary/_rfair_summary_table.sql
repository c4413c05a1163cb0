-- The summary, from _rfair_query_sums and the weights that went into it.
-- The normal approximation gets Wilson and Hilferty's correction for skew, on the long tail only.
{% import 'fragments.jinja' as fragments %}
{% set critical = '1.959963984540054e0' %}
{% macro critical_z(a) -%}
    greatest({{ critical }}, CASE
        WHEN {{ a }} > 1e-6 THEN 2 / {{ a }} * ((1 + {{ a }} * ({{ critical }} - {{ a }} / 6) / 6) ** 3 - 1)
    END)
{%- endmacro %}
CREATE OR REPLACE MACRO _rfair_summary_table(
    query_sums, weights, "normalize", alpha, min_effect, min_reviews
) AS TABLE
WITH _rfair_standardised AS (
    SELECT
        *,
        {{ fragments.ratio('nullif(sqrt(k2), 0)', 'expected_exposure') }} AS lift_deviation,
        {{ fragments.ratio('k3', 'k2 ** 1.5') }} AS skewness,
        abs(exposure_lift - 1) / lift_deviation AS z,
        sign(exposure_lift - 1) * skewness AS a
    FROM _rfair_lifts(query_sums, weights)
),

_rfair_corrected AS (
    SELECT
        *,
        CASE
            WHEN a > 1e-6 THEN least(z, 6 / a * (cbrt(1 + a * z / 2) - 1) + a / 6) ELSE z
        END / sqrt(2) AS tail
    FROM _rfair_standardised
),

_rfair_tested AS (
    SELECT
        *,
        z IS NOT NULL AND reviews >= min_reviews AS in_family,
        CASE WHEN z IS NOT NULL THEN least(1, _rfair_erfc(tail)) END AS p_value,
        CASE
            WHEN z IS NOT NULL THEN greatest(0, 1 - {{ critical_z('(-skewness)') }} * lift_deviation)
        END AS chance_low,
        1 + {{ critical_z('skewness') }} * lift_deviation AS chance_high
    FROM _rfair_corrected
),

-- Holm: each p-value times the number of tests not yet passed, and never below an earlier one.
_rfair_stepped AS (
    SELECT
        *,
        p_value * count(*) OVER (PARTITION BY in_family ORDER BY p_value DESC) AS stepped
    FROM _rfair_tested
),

_rfair_adjusted AS (
    SELECT
        *,
        CASE
            WHEN in_family THEN least(1, max(stepped) OVER (PARTITION BY in_family ORDER BY p_value))
        END AS p_adjusted
    FROM _rfair_stepped
)

SELECT
    lifts.group_by,
    lifts.query,
    lifts.group_name,
    lifts.reviews,
    lifts.items,
    lifts.review_share,
    lifts.expected_share,
    lifts.exposure_share,
    lifts.exposure_lift,
    lifts.review_lift,
    lifts.item_lift,
    lifts.chance_low,
    lifts.chance_high,
    lifts.p_value,
    lifts.p_adjusted,
    CASE
        WHEN lifts.reviews < min_reviews THEN 'too few'
        WHEN lifts.p_adjusted IS NULL OR lifts.p_adjusted >= alpha THEN 'no evidence'
        WHEN abs(lifts.exposure_lift - 1) <= min_effect THEN 'negligible'
        WHEN lifts.exposure_lift > 1 THEN 'over-exposed'
        ELSE 'under-exposed'
    END AS verdict,
    measures.{{ fragments.measures | join(', measures.') }}
FROM _rfair_adjusted AS lifts
LEFT JOIN _rfair_query_table(query_sums, weights, "normalize") AS measures
    ON
        lifts.group_by = measures.group_by
        AND lifts.query IS NOT DISTINCT FROM measures.query
        AND lifts.group_name = measures.group_name
WHERE CASE
    WHEN (alpha > 0 AND alpha < 1) IS NOT TRUE THEN error('alpha must lie between 0 and 1, as 0.05 does.')
    WHEN (min_effect >= 0 AND min_reviews >= 0) IS NOT TRUE THEN error('min_effect and min_reviews must be 0 or more.')
    ELSE TRUE
END
ORDER BY lifts.group_by, lifts.query, lifts.group_name;
