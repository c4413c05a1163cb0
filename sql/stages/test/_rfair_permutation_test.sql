-- The variance and skewness of each group's exposure when both items and reviews are shuffled.
-- The letters are those of _rfair_query_sums, with v the attention of an item in its query,
-- c = v − mean v, and d = e − s·t. A pooled log has no one order to shuffle, and no rows here.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
{% import 'stages/test/clusters.jinja' as clusters %}
CREATE OR REPLACE MACRO _rfair_permutation_test(lifts, query_rows, attention_sums, pooled) AS TABLE
WITH _rfair_item_powers AS (
    SELECT
        query,
        {% for power in range(4) %}
            fsum(1{{ ' * weight' * power }}) AS v{{ power }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM query_table(query_rows)
    GROUP BY query
),

_rfair_weight_moments AS (
    SELECT
        lists.slice,
        lists.reading,
        lists.query,
        items.v0 + lists.further_0 AS m,
        {% for power in [1, 2, 3] %}
            (items.v{{ power }} + lists.further_{{ power }}) / m AS mean_{{ 'v' * power }},
        {% endfor %}
        mean_vv - mean_v * mean_v > 1e-13 * mean_vv AS varies,
        CASE WHEN varies THEN m * (mean_vv - mean_v * mean_v) END AS cc,
        CASE WHEN varies THEN m * (mean_vvv - 3 * mean_v * mean_vv + 2 * mean_v ** 3) END AS ccc,
        CASE WHEN varies THEN m * (mean_vvv - mean_v * mean_vv) END AS cvv
    FROM query_table(attention_sums) AS lists
    INNER JOIN _rfair_item_powers AS items ON lists.query = items.query
),

_rfair_deviations AS (
    SELECT
        *,
        {{ clusters.squares('ee', 'et') }} AS raw_dd,
        -- Where every list has the same mix of groups, all that remains of Σd² is rounding.
        CASE WHEN raw_dd > 1e-13 * ee THEN raw_dd END AS dd,
        CASE WHEN dd > 0 THEN eee - 3 * s * eet + 3 * s * s * ett - s ** 3 * sum(ett) OVER one_family END AS ddd,
        CASE WHEN dd > 0 THEN e_spread - s * t_spread END AS d_spread
    FROM query_table(lifts) AS lifted
    WHERE NOT pooled
    WINDOW one_family AS (PARTITION BY family)
)

-- Where there is no query, v is 1.
SELECT
    sums.estimate,
    coalesce(v.mean_vv, 1) * sums.spread
    + coalesce({{ fragments.ratio('v.cc * sums.dd', 'v.m - 1') }}, 0) AS variance,
    (
        coalesce(v.mean_vvv, 1) * sums.skew
        + coalesce({{ fragments.ratio('3 * v.cvv * sums.d_spread', 'v.m - 1') }}, 0)
        + coalesce({{ fragments.ratio('v.m * v.ccc * sums.ddd', 'round((v.m - 1) * (v.m - 2))') }}, 0)
    ) / nullif(variance ** 1.5, 0) AS skewness
FROM _rfair_deviations AS sums
LEFT JOIN _rfair_weight_moments AS v
    ON {{ fragments.same('sums', 'v', ['slice', 'reading']) }} AND sums.query = v.query;
