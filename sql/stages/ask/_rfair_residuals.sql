-- For each group, every review's attention x and membership g: centred within its list (dx, dg), and
-- with the effects of both its list and its stratum taken out (rx, rg). Three rounds fit those effects,
-- each to what the other leaves.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
{% set rounds = 3 %}
CREATE OR REPLACE MACRO _rfair_residuals(strata, lifts) AS TABLE
WITH _rfair_candidates AS NOT MATERIALIZED (
    SELECT
        reviews.*,
        lifted.estimate,
        (reviews.own_estimate = lifted.estimate)::DOUBLE AS g
    FROM query_table(strata) AS reviews
    INNER JOIN query_table(lifts) AS lifted ON reviews.family = lifted.family
),

-- Within a list and a stratum, the effects are the same.
_rfair_blocks AS MATERIALIZED (
    SELECT
        estimate,
        list,
        stratum,
        w,
        count(*) AS n,
        sum(x) AS x,
        sum(g) AS g
    FROM _rfair_candidates
    GROUP BY estimate, list, stratum, w
),

_rfair_lists_0 AS MATERIALIZED (
    SELECT
        estimate,
        list,
        sum(x) / sum(n) AS list_x,
        sum(g) / sum(n) AS list_g
    FROM _rfair_blocks
    GROUP BY estimate, list
){% for round in range(1, rounds + 1) %},

_rfair_strata_{{ round }} AS MATERIALIZED (
    SELECT
        estimate,
        stratum,
        {{ fragments.ratio_or_0('sum(w * (x - n * list_x))', 'sum(w * n)') }} AS stratum_x,
        {{ fragments.ratio_or_0('sum(w * (g - n * list_g))', 'sum(w * n)') }} AS stratum_g
    FROM _rfair_blocks INNER JOIN _rfair_lists_{{ round - 1 }} USING (estimate, list)
    GROUP BY estimate, stratum
),

_rfair_lists_{{ round }} AS MATERIALIZED (
    SELECT
        estimate,
        list,
        sum(x - n * stratum_x) / sum(n) AS list_x,
        sum(g - n * stratum_g) / sum(n) AS list_g
    FROM _rfair_blocks INNER JOIN _rfair_strata_{{ round }} USING (estimate, stratum)
    GROUP BY estimate, list
){% endfor %}


SELECT
    estimate,
    list,
    stratum,
    reviews.item_id,
    reviews.reviewer,
    reviews.w,
    reviews.x,
    reviews.g,
    reviews.x - means.list_x AS dx,
    reviews.g - means.list_g AS dg,
    reviews.x - fitted.list_x - effects.stratum_x AS rx,
    reviews.g - fitted.list_g - effects.stratum_g AS rg
FROM _rfair_candidates AS reviews
LEFT JOIN _rfair_lists_0 AS means USING (estimate, list)
LEFT JOIN _rfair_lists_{{ rounds }} AS fitted USING (estimate, list)
LEFT JOIN _rfair_strata_{{ rounds }} AS effects USING (estimate, stratum);
