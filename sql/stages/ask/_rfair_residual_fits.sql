-- For each group, the regression of what `effects` leave of attention on what they leave of membership: its sums
-- of products, and its variances. dx and dg are only centred within lists, and rx and rg are the residuals.
-- Stage: by estimate
{% import 'fragments.jinja' as fragments %}
{% import 'stages/ask/terms.jinja' as terms %}
CREATE OR REPLACE MACRO _rfair_residual_fits(lifts, rank_cells, effects) AS TABLE
WITH _rfair_own_effects AS MATERIALIZED (
    SELECT * FROM query_table(effects)
    SEMI JOIN query_table(lifts) USING (estimate)
),

_rfair_own_slopes AS MATERIALIZED (
    SELECT
        family,
        estimate,
        {{ terms.spread('x_slopes') }},
        {{ terms.spread('g_slopes') }}
    FROM _rfair_own_effects
    WHERE x_slopes IS NOT NULL
),

_rfair_residuals AS MATERIALIZED (
    SELECT
        fit.estimate,
        reviews.item_id,
        reviews.list AS snapshot,
        reviews.reviewer,
        reviews.is_repeat,
        reviews.position,
        reviews.tie_first,
        reviews.review_time,
        reviews.w,
        reviews.own_estimate = fit.estimate AS is_member,
        reviews.x - of_list.x_mean AS dx,
        {% for y, value in {'x': 'x', 'g': 'is_member::DOUBLE'}.items() %}
            {{ value }} - of_list.{{ y }}_effect - of_rank_cell.{{ y }}_effect - of_stratum.{{ y }}_effect
            - {{ terms.fitted('fit.' ~ y ~ '_slopes') }} AS r{{ y }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM query_table(rank_cells) AS reviews
    INNER JOIN _rfair_own_slopes AS fit ON reviews.family = fit.family
    {% for key in ['list', 'rank_cell', 'stratum'] %}
        LEFT JOIN _rfair_own_effects AS of_{{ key }}
            ON fit.estimate = of_{{ key }}.estimate AND reviews.{{ key }} = of_{{ key }}.{{ key }}
    {% endfor %}
),

_rfair_list_fits AS (
    SELECT
        estimate,
        any_value(w) AS w,
        count(*) AS n,
        {% for one, other in [('rx', 'rg'), ('rx', 'rx'), ('rg', 'rg'), ('dx', 'dx')] %}
            sum(w * {{ one }} * {{ other }}) AS {{ one }}_{{ other }},
        {% endfor %}
        any_value(w) * count_if(is_member) * (1 - count_if(is_member) / n) AS dg_dg
    FROM _rfair_residuals
    GROUP BY estimate, snapshot
),

_rfair_fits AS MATERIALIZED (
    SELECT
        estimate,
        fsum(COLUMNS('^[rd][xg]_')),
        sum(CASE WHEN w > 0 THEN n - 1 END) AS freedom
    FROM _rfair_list_fits
    GROUP BY estimate
),

_rfair_left_over_terms AS NOT MATERIALIZED (
    SELECT
        reviews.*,
        reviews.w * reviews.dx AS unevenness,
        reviews.is_member::DOUBLE - 0.5 AS side,
        reviews.w * reviews.rx AS a,
        reviews.rg AS h,
        1 AS times,
        a * h - reviews.w * h * h * {{ fragments.ratio_or_0('fit.rx_rg', 'fit.rg_rg') }} AS psi
    FROM _rfair_residuals AS reviews
    LEFT JOIN _rfair_fits AS fit USING (estimate)
)

SELECT * FROM _rfair_fits
LEFT JOIN _rfair_product_variances('_rfair_left_over_terms') USING (estimate);
