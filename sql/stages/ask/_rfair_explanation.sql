-- The part of each review_lift − 1 that the covariates do not account for, with its test. `overlap`
-- is the share of membership's variation within lists that they leave. The part is NULL where they
-- determine the group or the order.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_explanation(
    residuals, regression, lifts, cut_lists, cut_offs, alpha, min_effect, min_reviews, is_sliced
) AS TABLE
WITH _rfair_list_fits AS (
    SELECT
        estimate,
        w,
        count(*) AS n,
        {% for one, other in [('rx', 'rg'), ('rx', 'rx'), ('rg', 'rg'), ('dx', 'dx'), ('dg', 'dg')] %}
            fsum(w * {{ one }} * {{ other }}) AS {{ one }}_{{ other }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM query_table(residuals)
    GROUP BY estimate, list, w
),

_rfair_fits AS MATERIALIZED (
    SELECT
        estimate,
        fsum(COLUMNS('^[rd][xg]_')),
        sum(CASE WHEN w > 0 THEN n - 1 END) AS freedom
    FROM _rfair_list_fits
    GROUP BY estimate
),

_rfair_stratum_fits AS (
    SELECT
        estimate,
        stratum IS NULL AS is_rank_cell,
        min(g) < max(g) AS g_varies,
        min(x) < max(x) AS x_varies
    FROM query_table(residuals)
    WHERE w > 0
    GROUP BY GROUPING SETS ((estimate, stratum), (estimate, rank_cell))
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
    INNER JOIN _rfair_fits AS fit USING (estimate)
    INNER JOIN query_table(regression) AS regressed USING (family)
    LEFT JOIN _rfair_fitted_strata AS fitted USING (estimate)
),

_rfair_left_over_terms AS NOT MATERIALIZED (
    SELECT
        estimate,
        reviews.item_id,
        reviews.list AS snapshot,
        reviews.reviewer,
        reviews.position,
        reviews.tie_first,
        reviews.review_time,
        reviews.w * reviews.dx AS unevenness,
        reviews.g - 0.5 AS side,
        reviews.w * reviews.rx AS a,
        reviews.rg AS h,
        1 AS times,
        a * h - reviews.w * h * h * {{ fragments.ratio_or_0('fit.rx_rg', 'fit.rg_rg') }} AS psi
    FROM query_table(residuals) AS reviews
    INNER JOIN _rfair_fits AS fit USING (estimate)
),

_rfair_left_over_variances AS (
    SELECT
        estimate,
        measured.stretch * greatest(tried.variance, tried.shuffled) AS variance,
        tried.df
    FROM _rfair_product_variances('_rfair_left_over_terms') AS tried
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
