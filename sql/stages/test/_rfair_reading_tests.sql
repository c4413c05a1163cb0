-- Each lift's p-value, band of chance and interval, from the most cautious of the tests that apply:
-- the permutation test, the cluster randomisation test, the wider of the two under bursts, and Student's
-- between items. The normal approximation gets Wilson and Hilferty's correction for skew, on the long tail only.
-- The interval spans Wilson's for the share of exposure and a score interval from the clustered variance.
-- Both stay right for a group that gets no attention.
-- Stage: overall, inlined
{% import 'fragments.jinja' as fragments %}
{% import 'stages/test/clusters.jinja' as clusters %}
{% set z95 = fragments.z95 %}
{% macro critical_z(a) -%}
    greatest({{ z95 }}, CASE
        WHEN {{ a }} > 1e-6 THEN 2 / {{ a }} * ((1 + {{ a }} * ({{ z95 }} - {{ a }} / 6) / 6) ** 3 - 1)
    END)
{%- endmacro %}
CREATE OR REPLACE MACRO _rfair_reading_tests(
    lifts, permutation_test, cluster_randomisation_test, cluster_robust_variance
) AS TABLE
WITH _rfair_chances AS (
    SELECT
        *,
        FALSE AS allows_for_bursts
    FROM (
        SELECT * FROM query_table(permutation_test)
        UNION ALL
        SELECT * FROM query_table(cluster_randomisation_test)
    )
    UNION ALL
    SELECT
        estimate,
        robust.design_effect * greatest(drawn.variance, shuffled.variance) AS variance,
        sqrt(robust.design_effect) * drawn.skewness AS skewness,
        TRUE AS allows_for_bursts
    FROM query_table(cluster_robust_variance) AS robust
    INNER JOIN query_table(cluster_randomisation_test) AS drawn USING (estimate)
    LEFT JOIN query_table(permutation_test) AS shuffled USING (estimate)
    WHERE robust.design_effect > 1
),

_rfair_standardised AS (
    SELECT
        estimate,
        chance.skewness,
        chance.allows_for_bursts,
        {{ fragments.ratio('nullif(sqrt(chance.variance), 0)', 'lifted.expected') }} AS deviation,
        abs(lifted.exposure_lift - 1) / deviation AS z,
        sign(lifted.exposure_lift - 1) * chance.skewness AS a,
        CASE WHEN a > 1e-6 THEN least(z, 6 / a * (cbrt(1 + a * z / 2) - 1) + a / 6) ELSE z END / sqrt(2) AS tail
    FROM _rfair_chances AS chance
    INNER JOIN query_table(lifts) AS lifted USING (estimate)
),

_rfair_cautious AS (
    SELECT
        estimate,
        count(z) = count(*) AS is_defined,
        min(tail) FILTER (NOT allows_for_bursts) AS chance_tail,
        min(tail) FILTER (allows_for_bursts) AS burst_tail,
        max({{ critical_z('(-skewness)') }} * deviation) AS below,
        max({{ critical_z('skewness') }} * deviation) AS above,
        coalesce(max(deviation), 0) AS widest
    FROM _rfair_standardised
    GROUP BY estimate
),

_rfair_sized AS (
    SELECT
        *,
        {{ fragments.ratio_or_0('(' ~ z95 ~ ' * widest) ** 2 * s', '1 - s') }} AS width,
        sqrt(greatest(0, width * exposure_share * (1 - exposure_share)) + width * width / 4) AS half,
        {{ fragments.ratio_or_0('_rfair_t_quantile(df) ** 2 * variance', 'exposure_lift') }} AS score_width,
        sqrt(score_width * exposure_lift + score_width * score_width / 4) AS score_half,
        CASE
            WHEN telling_items >= {{ clusters.enough_items }} AND exposure_lift > 0
                THEN sqrt(item2 * telling_items / (telling_items - 1) / exposure_lift)
        END AS item_error
    FROM query_table(lifts)
    INNER JOIN _rfair_cautious USING (estimate)
    INNER JOIN query_table(cluster_robust_variance) USING (estimate)
),

_rfair_tails AS (
    SELECT
        *,
        least(chance_tail, CASE
            WHEN item_error > 1e-12 THEN _rfair_t_tail((exposure_lift - 1) / item_error, telling_items - 1)
        END) AS tail
    FROM _rfair_sized
),

-- The last is the p-value if there were no bursts.
_rfair_p_values AS (
    SELECT
        *,
        [least(1, _rfair_erfc(each)) FOR each IN [least(tail, burst_tail), tail]] AS p_values -- noqa: PRS
    FROM _rfair_tails
)

SELECT
    slice,
    group_by,
    query,
    group_name,
    reading,
    test,
    reviews,
    items,
    review_share,
    s AS expected_share,
    exposure_share,
    exposure_lift,
    review_lift,
    item_lift,
    CASE WHEN is_defined THEN greatest(0, 1 - below) END AS chance_low,
    CASE WHEN is_defined THEN 1 + above END AS chance_high,
    CASE WHEN is_defined THEN p_values[1] END AS p_value,
    CASE WHEN is_defined AND design_effect > 1 THEN p_values[2] END AS p_without_bursts,
    least(
        {{ fragments.ratio('exposure_share + width / 2 - half', '(1 + width) * s') }},
        exposure_lift + score_width / 2 - score_half
    ) AS lift_low,
    CASE WHEN exposure_lift IS NOT NULL THEN least(1 / s, greatest(
        (exposure_share + width / 2 + half) / ((1 + width) * s), exposure_lift + score_width / 2 + score_half
    )) END AS lift_high
FROM _rfair_p_values
WHERE is_subject;
