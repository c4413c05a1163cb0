-- For each group, the effects on attention x and on membership g of each list, rank cell and stratum, a row each,
-- and in one more row the slopes of the terms. Three rounds fit them, each to what the others leave.
-- No round reads the reviews: it needs only how many of them each two keys share.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
{% import 'stages/ask/terms.jinja' as terms %}
{% set rounds = 3 %}
{% set kinds = {'rank_cell': 'stratum', 'stratum': 'rank_cell'} %}
{# By key, the CTE that has its effects so far. #}
{% set latest = {'list': '_rfair_list_means'} %}
CREATE OR REPLACE MACRO _rfair_effects(rank_cells, blocks, list_terms, regression, lifts) AS TABLE
WITH
{% for key in ['own_estimate', 'rank_cell', 'stratum'] %}
    _rfair_lists_by_{{ key }} AS MATERIALIZED (
        SELECT
            family,
            list,
            {{ key }},
            sum(w) AS weight,
            count(*) / any_value(lists.list_length) AS share
        FROM query_table(rank_cells)
        LEFT JOIN query_table(list_terms) AS lists USING (family, list)
        GROUP BY family, list, {{ key }}
    ),

    _rfair_sums_by_{{ key }} AS MATERIALIZED (
        SELECT
            family,
            {{ key }},
            sum(weight) AS weight,
            [{{ terms.each('sum(wz_#)') }}] AS z
        FROM query_table(blocks)
        GROUP BY family, {{ key }}
    ),

{% endfor %}
_rfair_plain_slopes AS MATERIALIZED (
    SELECT
        family,
        sums.own_estimate AS estimate,
        fit.inverse,
        fit.slopes AS x_slopes,
        list_transform(fit.inverse, lambda cells: list_dot_product(cells, sums.z)) AS g_slopes
    FROM _rfair_sums_by_own_estimate AS sums
    INNER JOIN query_table(regression) AS fit USING (family)
),

_rfair_list_means AS MATERIALIZED (
    SELECT
        lists.family,
        lifted.estimate,
        lists.list,
        lists.mean_x AS x_mean,
        coalesce(own.share, 0) AS g_mean,
        x_mean AS x_effect,
        g_mean AS g_effect
    FROM query_table(list_terms) AS lists
    INNER JOIN query_table(lifts) AS lifted ON lists.family = lifted.family
    LEFT JOIN _rfair_lists_by_own_estimate AS own ON lifted.estimate = own.own_estimate AND lists.list = own.list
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
{%- for kind, other in kinds.items() %}
{%- set step = kind ~ '_' ~ round %},

_rfair_left_to_{{ step }} AS (
    SELECT
        estimate,
        {{ kind }},
        sum(x) AS x,
        sum(g) AS g
    FROM (
        SELECT
            lifted.estimate,
            block.{{ kind }},
            block.wx AS x,
            block.weight * (block.own_estimate = lifted.estimate)::INTEGER AS g
        FROM query_table(blocks) AS block
        INNER JOIN query_table(lifts) AS lifted USING (family)
        {% set shared_with = {'list': '_rfair_lists_by_' ~ kind, other: 'query_table(blocks)'} %}
        {% for key, pairs in shared_with.items() if key in latest %}
            UNION ALL
            SELECT
                so_far.estimate,
                pairs.{{ kind }},
                -pairs.weight * so_far.x_effect AS x,
                -pairs.weight * so_far.g_effect AS g
            FROM {{ pairs }} AS pairs
            INNER JOIN {{ latest[key] }} AS so_far USING (family, {{ key }})
        {% endfor %}
    )
    GROUP BY estimate, {{ kind }}
),

_rfair_effects_of_{{ step }} AS MATERIALIZED (
    SELECT
        family,
        estimate,
        {{ kind }},
        {% for y in 'xg' %}
            {{ fragments.ratio_or_0('rest.' ~ y ~ ' - list_dot_product(sums.z, fit.' ~ y ~ '_slopes)', 'sums.weight') }}
                AS {{ y }}_effect,
        {% endfor %}
        sums.z
    FROM _rfair_left_to_{{ step }} AS rest
    INNER JOIN {{ slopes }} AS fit USING (estimate)
    INNER JOIN _rfair_sums_by_{{ kind }} AS sums USING (family, {{ kind }})
),

_rfair_changes_of_{{ step }} AS MATERIALIZED (
    SELECT
        family,
        estimate,
        {{ kind }},
        {% for y in 'xg' %}
            later.{{ y }}_effect{% if round > 1 %} - earlier.{{ y }}_effect{% endif %}

                AS {{ y }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM _rfair_effects_of_{{ step }} AS later
    {% if round > 1 %}
        INNER JOIN {{ latest[kind] }} AS earlier USING (family, estimate, {{ kind }})
    {% endif %}
),

_rfair_moved_by_{{ step }} AS (
    SELECT
        changes.estimate,
        pairs.list,
        sum(pairs.share * changes.x) AS x,
        sum(pairs.share * changes.g) AS g
    FROM _rfair_lists_by_{{ kind }} AS pairs
    INNER JOIN _rfair_changes_of_{{ step }} AS changes USING (family, {{ kind }})
    GROUP BY changes.estimate, pairs.list
),

_rfair_lists_after_{{ step }} AS MATERIALIZED (
    SELECT lists.* REPLACE (lists.x_effect - moved.x AS x_effect, lists.g_effect - moved.g AS g_effect)
    FROM {{ latest.list }} AS lists
    LEFT JOIN _rfair_moved_by_{{ step }} AS moved USING (estimate, list)
)
{%- set _ = latest.update({kind: '_rfair_effects_of_' ~ step, 'list': '_rfair_lists_after_' ~ step}) %}
{%- endfor %}
{%- endfor %}

-- A list's effect takes in its means of the terms, so that no review's terms need be centred.
SELECT
    lists.* REPLACE (
        {% for y in 'xg' %}
            lists.{{ y }}_effect - ({{ terms.each('means.mean_# * fit.' ~ y ~ '_slopes[#]', ' + ') }})
                AS {{ y }}_effect{{ ',' if not loop.last }}
        {% endfor %}
    )
FROM {{ latest.list }} AS lists
INNER JOIN query_table(list_terms) AS means USING (family, list)
INNER JOIN _rfair_slopes_{{ rounds }} AS fit USING (estimate)
{% for kind in kinds %}
    UNION ALL BY NAME
    SELECT * EXCLUDE (z) FROM {{ latest[kind] }}
{% endfor %}
UNION ALL BY NAME
SELECT * EXCLUDE (inverse) FROM _rfair_slopes_{{ rounds }};
