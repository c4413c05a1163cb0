-- Each group's lift, and the variance (k2) and third moment (k3) of its exposure when both items
-- and reviews are shuffled. The letters are those of _rfair_query_sums, with s the expected share,
-- d = e − s·t and c = v − mean v.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_lifts(query_sums, weights) AS TABLE
WITH _rfair_centred_weights AS (
    SELECT
        query,
        weight AS v,
        CASE
            WHEN min(weight) OVER same_query = max(weight) OVER same_query THEN 0
            ELSE weight - avg(weight) OVER same_query
        END AS c
    FROM query_table(weights)
    WINDOW same_query AS (PARTITION BY query)
),

_rfair_weight_moments AS (
    SELECT
        query,
        count(*)::DOUBLE AS m,
        avg(v * v) AS mean_vv,
        avg(v * v * v) AS mean_vvv,
        sum(c * c) AS cc,
        sum(c * c * c) AS ccc,
        sum(c * v * v) AS cvv
    FROM _rfair_centred_weights
    GROUP BY query
),

-- In each list, the groups' o add up to t, and so do their e.
_rfair_totals AS (
    SELECT
        *,
        {{ fragments.ratio('e', 'sum(e) OVER same_query') }} AS s,
        reviews / sum(reviews) OVER same_query AS review_share,
        sum(vo) OVER same_query AS vt,
        sum(et) OVER same_query AS tt,
        sum(ett) OVER same_query AS ttt
    FROM query_table(query_sums)
    WINDOW same_query AS (PARTITION BY group_by, query)
),

_rfair_deviations AS (
    SELECT
        *,
        ee - 2 * s * et + s * s * tt AS raw_dd,
        -- Where every list has the same mix of groups, all that remains of Σd² is rounding.
        CASE WHEN raw_dd > 1e-13 * ee THEN raw_dd ELSE 0 END AS dd,
        CASE WHEN dd > 0 THEN eee - 3 * s * eet + 3 * s * s * ett - s ** 3 * ttt ELSE 0 END AS ddd,
        CASE WHEN dd > 0 THEN e_spread - s * t_spread ELSE 0 END AS d_spread
    FROM _rfair_totals
)

SELECT
    sums.group_by,
    sums.query,
    sums.group_name,
    sums.reviews,
    sums.items,
    sums.review_share,
    sums.s AS expected_share,
    {{ fragments.ratio('sums.vo', 'sums.vt') }} AS exposure_share,
    {{ fragments.ratio('sums.vo', 'sums.s * sums.vt') }} AS exposure_lift,
    {{ fragments.ratio('sums.vo', 'sums.ve') }} AS review_lift,
    {{ fragments.ratio('sums.ve', 'sums.s * sums.vt') }} AS item_lift,
    sums.s * sums.vt AS expected_exposure,
    v.mean_vv * sums.spread
    + coalesce({{ fragments.ratio('v.cc * sums.dd', 'v.m - 1') }}, 0) AS k2,
    v.mean_vvv * sums.skew
    + coalesce({{ fragments.ratio('3 * v.cvv * sums.d_spread', 'v.m - 1') }}, 0)
    + coalesce({{ fragments.ratio('v.m * v.ccc * sums.ddd', '(v.m - 1) * (v.m - 2)') }}, 0) AS k3
FROM _rfair_deviations AS sums
INNER JOIN _rfair_weight_moments AS v ON sums.query IS NOT DISTINCT FROM v.query;
