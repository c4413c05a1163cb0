-- For each group, every review's attention x and membership g: centred within its list (dx, dg), and with the
-- effects of its list, its terms, its rank cell and its stratum taken out (rx, rg). Three rounds fit those effects,
-- each to what the others leave. Only the effects are kept between the steps, as they are few.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
{% import 'stages/ask/terms.jinja' as terms %}
{% set rounds = 3 %}
{% set kinds = ['rank_cell', 'stratum'] %}
{# By key, the CTE that has its effects so far. #}
{% set latest = {'list': '_rfair_list_means'} %}
{% macro joins(keys) -%}
    {% for key in keys if key in latest %}
        LEFT JOIN {{ latest[key] }} AS of_{{ key }} USING (estimate, {{ key }})
    {% endfor %}
{%- endmacro %}
{% macro rest(y, keys) -%}
    {{ y }}{% for key in keys if key in latest %} - of_{{ key }}.{{ y }}_effect{% endfor %}
{%- endmacro %}
CREATE OR REPLACE MACRO _rfair_residuals(rank_cells, list_terms, regression, lifts) AS TABLE
WITH _rfair_candidates AS NOT MATERIALIZED (
    SELECT
        reviews.*,
        lifted.estimate,
        (reviews.own_estimate = lifted.estimate)::DOUBLE AS g
    FROM query_table(rank_cells) AS reviews
    INNER JOIN query_table(lifts) AS lifted ON reviews.family = lifted.family
),

-- The terms' sums in each rank cell, stratum and group stand in for the rows in the regressions.
_rfair_term_sums AS MATERIALIZED (
    SELECT
        family,
        rank_cell,
        stratum,
        own_estimate,
        [{{ terms.each('sum(w * z_#)') }}] AS z
    FROM _rfair_centred_terms(rank_cells, list_terms)
    GROUP BY GROUPING SETS ((family, rank_cell), (family, stratum), (family, own_estimate))
),

_rfair_plain_slopes AS MATERIALIZED (
    SELECT
        family,
        sums.own_estimate AS estimate,
        fit.inverse,
        fit.slopes AS x_slopes,
        list_transform(fit.inverse, lambda cells: list_dot_product(cells, sums.z)) AS g_slopes
    FROM _rfair_term_sums AS sums
    INNER JOIN query_table(regression) AS fit USING (family)
    WHERE sums.own_estimate IS NOT NULL
),

_rfair_list_means AS MATERIALIZED (
    SELECT
        estimate,
        list,
        favg(x) AS x_effect,
        favg(g) AS g_effect
    FROM _rfair_candidates
    GROUP BY estimate, list
)
{%- for round in range(1, rounds + 1) %}
{%- set slopes = '_rfair_plain_slopes' if round == 1 else '_rfair_slopes_' ~ round %}
{%- if round > 1 %},
_rfair_taken_{{ round }} AS (
    SELECT
        estimate,
        [{{ terms.each('sum(z[#] * x_effect)') }}] AS x,
        [{{ terms.each('sum(z[#] * g_effect)') }}] AS g
    FROM (
        SELECT * FROM {{ latest.rank_cell }}
        UNION ALL
        SELECT * FROM {{ latest.stratum }}
    )
    GROUP BY estimate
),

{{ slopes }} AS MATERIALIZED (
    SELECT
        plain.* REPLACE (
            {% for y in 'xg' %}
                list_transform(
                    range(1, {{ terms.count + 1 }}),
                    lambda i: plain.{{ y }}_slopes[i] - list_dot_product(plain.inverse[i], taken.{{ y }})
                ) AS {{ y }}_slopes{{ ',' if not loop.last }}
            {% endfor %}
        )
    FROM _rfair_plain_slopes AS plain
    INNER JOIN _rfair_taken_{{ round }} AS taken USING (estimate)
)
{%- endif %}
{%- for kind in kinds %}
{%- set others = ['list'] + kinds | reject('eq', kind) | list %},

_rfair_{{ kind }}_effects_{{ round }} AS MATERIALIZED (
    SELECT
        estimate,
        cell.{{ kind }},
        {% for y in 'xg' %}
            {{ fragments.ratio_or_0('cell.' ~ y ~ ' - list_dot_product(sums.z, fit.' ~ y ~ '_slopes)', 'cell.w') }}
                AS {{ y }}_effect,
        {% endfor %}
        sums.z
    FROM (
        SELECT
            estimate,
            {{ kind }},
            sum(w * ({{ rest('x', others) }})) AS x,
            sum(w * ({{ rest('g', others) }})) AS g,
            sum(w) AS w
        FROM _rfair_candidates
        {{ joins(others) }}
        GROUP BY estimate, {{ kind }}
    ) AS cell
    INNER JOIN {{ slopes }} AS fit USING (estimate)
    INNER JOIN _rfair_term_sums AS sums USING (family, {{ kind }})
)
{%- set _ = latest.update({kind: '_rfair_' ~ kind ~ '_effects_' ~ round}) %},

_rfair_lists_after_{{ kind }}_{{ round }} AS MATERIALIZED (
    SELECT
        estimate,
        list,
        avg({{ rest('x', kinds) }}) AS x_effect,
        avg({{ rest('g', kinds) }}) AS g_effect
    FROM _rfair_candidates
    {{ joins(kinds) }}
    GROUP BY estimate, list
)
{%- set _ = latest.update(list='_rfair_lists_after_' ~ kind ~ '_' ~ round) %}
{%- endfor %}
{%- endfor %}

SELECT
    estimate,
    list,
    rank_cell,
    stratum,
    reviews.item_id,
    reviews.reviewer,
    reviews.position,
    reviews.tie_first,
    reviews.review_time,
    reviews.w,
    reviews.x,
    reviews.g,
    {% for y in 'xg' %}
        {{ y }} - means.{{ y }}_effect AS d{{ y }},
        {{ rest(y, ['list'] + kinds) }} - {{ terms.fitted('fit.' ~ y ~ '_slopes') }}
            AS r{{ y }}{{ ',' if not loop.last }}
    {% endfor %}
FROM _rfair_centred_terms('_rfair_candidates', list_terms) AS reviews
LEFT JOIN _rfair_list_means AS means USING (estimate, list)
{{ joins(['list'] + kinds) }}
LEFT JOIN _rfair_slopes_{{ rounds }} AS fit USING (estimate);
