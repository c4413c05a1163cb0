-- The summary: each lift with its test and verdict.
-- The normal approximation gets Wilson and Hilferty's correction for skew, on the long tail only.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
{% set critical = '1.959963984540054e0' %}
{% macro critical_z(a) -%}
    greatest({{ critical }}, CASE
        WHEN {{ a }} > 1e-6 THEN 2 / {{ a }} * ((1 + {{ a }} * ({{ critical }} - {{ a }} / 6) / 6) ** 3 - 1)
    END)
{%- endmacro %}
CREATE OR REPLACE MACRO _rfair_summary(lifts, query_level, alpha, min_effect, min_reviews) AS TABLE
WITH _rfair_standardised AS (
    SELECT
        *,
        {{ fragments.ratio('nullif(sqrt(k2), 0)', 'expected_exposure') }} AS lift_deviation,
        {{ fragments.ratio('k3', 'k2 ** 1.5') }} AS skewness,
        abs(exposure_lift - 1) / lift_deviation AS z,
        sign(exposure_lift - 1) * skewness AS a
    FROM query_table(lifts)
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
    tested.group_by,
    tested.query,
    tested.group_name,
    tested.reviews,
    tested.items,
    tested.review_share,
    tested.expected_share,
    tested.exposure_share,
    tested.exposure_lift,
    tested.review_lift,
    tested.item_lift,
    tested.chance_low,
    tested.chance_high,
    tested.p_value,
    tested.p_adjusted,
    CASE
        WHEN tested.reviews < min_reviews THEN 'too few'
        WHEN tested.p_adjusted IS NULL OR tested.p_adjusted >= alpha THEN 'no evidence'
        WHEN abs(tested.exposure_lift - 1) <= min_effect THEN 'negligible'
        WHEN tested.exposure_lift > 1 THEN 'over-exposed'
        ELSE 'under-exposed'
    END AS verdict,
    measures.{{ fragments.measures | join(', measures.') }}
FROM _rfair_adjusted AS tested
LEFT JOIN query_table(query_level) AS measures
    ON
        tested.group_by = measures.group_by
        AND tested.query IS NOT DISTINCT FROM measures.query
        AND tested.group_name = measures.group_name
WHERE CASE
    WHEN (alpha > 0 AND alpha < 1) IS NOT TRUE THEN error('alpha must lie between 0 and 1, as 0.05 does.')
    WHEN (min_effect >= 0 AND min_reviews >= 0) IS NOT TRUE THEN error('min_effect and min_reviews must be 0 or more.')
    ELSE TRUE
END
ORDER BY tested.group_by, tested.query, tested.group_name;
