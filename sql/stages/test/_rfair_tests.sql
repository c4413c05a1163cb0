-- Each lift's p-value and band of chance, from whichever of the two tests is the more cautious, and
-- its interval. The normal approximation gets Wilson and Hilferty's correction for skew, on the long
-- tail only. The interval is Wilson's for the share of exposure, at the effective size that the
-- larger variance implies, so it stays right for a group that gets no attention.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
{% set z95 = fragments.z95 %}
{% macro critical_z(a) -%}
    greatest({{ z95 }}, CASE
        WHEN {{ a }} > 1e-6 THEN 2 / {{ a }} * ((1 + {{ a }} * ({{ z95 }} - {{ a }} / 6) / 6) ** 3 - 1)
    END)
{%- endmacro %}
CREATE OR REPLACE MACRO _rfair_tests(
    lifts, permutation_test, cluster_randomisation_test, cluster_robust_variance
) AS TABLE
WITH _rfair_both_tests AS (
    SELECT * FROM query_table(permutation_test)
    UNION ALL
    SELECT * FROM query_table(cluster_randomisation_test)
),

_rfair_standardised AS (
    SELECT
        estimate,
        chance.skewness,
        {{ fragments.ratio('nullif(sqrt(chance.variance), 0)', 'lifted.expected') }} AS deviation,
        abs(lifted.exposure_lift - 1) / deviation AS z,
        sign(lifted.exposure_lift - 1) * chance.skewness AS a
    FROM _rfair_both_tests AS chance
    INNER JOIN query_table(lifts) AS lifted USING (estimate)
),

_rfair_cautious AS (
    SELECT
        estimate,
        count(z) = count(*) AS is_defined,
        min(CASE WHEN a > 1e-6 THEN least(z, 6 / a * (cbrt(1 + a * z / 2) - 1) + a / 6) ELSE z END) / sqrt(2) AS tail,
        max({{ critical_z('(-skewness)') }} * deviation) AS below,
        max({{ critical_z('skewness') }} * deviation) AS above,
        coalesce(max(deviation), 0) AS widest
    FROM _rfair_standardised
    GROUP BY estimate
),

_rfair_sized AS (
    SELECT
        *,
        exposure_share * (1 - exposure_share) AS binomial,
        greatest(
            {{ fragments.ratio_or_0('(' ~ z95 ~ ' * widest) ** 2 * s', '1 - s') }},
            {{ fragments.ratio_or_0('(quantile * s) ** 2 * variance', 'binomial') }}
        ) AS width,
        sqrt(greatest(0, width * binomial) + width * width / 4) AS half
    FROM query_table(lifts)
    INNER JOIN _rfair_cautious USING (estimate)
    INNER JOIN query_table(cluster_robust_variance) USING (estimate)
)

SELECT
    slice,
    group_by,
    query,
    group_name,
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
    CASE WHEN is_defined THEN least(1, _rfair_erfc(tail)) END AS p_value,
    {{ fragments.ratio('exposure_share + width / 2 - half', '(1 + width) * s') }} AS lift_low,
    {{ fragments.ratio('exposure_share + width / 2 + half', '(1 + width) * s') }} AS lift_high
FROM _rfair_sized;
