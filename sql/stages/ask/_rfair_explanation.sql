-- The part of each review_lift − 1 that the covariates do not account for, with its test.
-- It is NULL where they determine the group or the order.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_explanation(
    residual_fits, blocks, regression, lifts, cut_lists, cut_offs, alpha, min_effect, min_reviews, is_sliced
) AS TABLE
WITH _rfair_stratum_fits AS (
    SELECT
        lifted.estimate,
        block.stratum IS NULL AS is_rank_cell,
        count(DISTINCT block.own_estimate = lifted.estimate) > 1 AS g_varies,
        min(block.least_x) < max(block.most_x) AS x_varies
    FROM query_table(blocks) AS block
    INNER JOIN query_table(lifts) AS lifted USING (family)
    WHERE block.weight > 0
    GROUP BY GROUPING SETS ((lifted.estimate, block.stratum), (lifted.estimate, block.rank_cell))
),

-- Three rounds leave a remainder even of what the strata determine, so that is looked for as well.
_rfair_fitted_strata AS (
    SELECT
        estimate,
        count(*) FILTER (NOT is_rank_cell) AS strata,
        count(*) FILTER (is_rank_cell) AS rank_cells,
        bool_or(g_varies AND NOT is_rank_cell) AND bool_or(x_varies AND NOT is_rank_cell) AS both_vary
    FROM _rfair_stratum_fits
    GROUP BY estimate
),

_rfair_left_over AS MATERIALIZED (
    SELECT
        lifted.slice,
        lifted.group_by,
        lifted.query,
        lifted.group_name,
        lifted.test,
        lifted.reviews,
        lifted.review_lift,
        estimate,
        CASE
            WHEN
                fitted.both_vary AND lifted.within_lists > 0
                AND fit.rg_rg > 1e-9 * fit.dg_dg AND fit.rx_rx > 1e-12 * fit.dx_dx
                THEN {{ fragments.ratio('fit.dg_dg / fit.rg_rg', 'lifted.we') }}
        END AS scale,
        scale * fit.rx_rg AS effect,
        fitted.strata + CASE WHEN regressed.terms > 0 THEN regressed.terms + fitted.rank_cells ELSE 0 END AS used,
        scale * scale * fit.freedom / greatest(1, fit.freedom - used) AS stretch
    FROM query_table(lifts) AS lifted
    INNER JOIN query_table(residual_fits) AS fit USING (estimate)
    INNER JOIN query_table(regression) AS regressed USING (family)
    LEFT JOIN _rfair_fitted_strata AS fitted USING (estimate)
),

_rfair_left_over_variances AS (
    SELECT
        estimate,
        measured.stretch * greatest(fit.variance, fit.shuffled) AS variance,
        fit.df
    FROM query_table(residual_fits) AS fit
    INNER JOIN _rfair_left_over AS measured USING (estimate)
),

_rfair_left_over_tests AS (
    SELECT
        *,
        effect AS unexplained
    FROM _rfair_t_test('_rfair_left_over', '_rfair_left_over_variances')
),

_rfair_explained AS (
    SELECT
        slice,
        group_by,
        query,
        group_name,
        review_lift,
        unexplained,
        low AS unexplained_low,
        high AS unexplained_high,
        p_value,
        p_adjusted,
        verdict
    FROM _rfair_judged('_rfair_left_over_tests', cut_lists, alpha, min_effect, min_reviews)
)

SELECT {{ fragments.columns_if({'slice': 'is_sliced'}) }}
FROM _rfair_explained
CROSS JOIN query_table(cut_offs)
ORDER BY {{ fragments.by_slice }}, group_by, query, group_name;
