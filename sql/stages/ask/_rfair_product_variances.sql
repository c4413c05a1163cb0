-- Two variances of a sum of a·h, in which both factors are centred within lists: the clustered one, with its df,
-- and that if each list is `shuffled`. Both allow for bursts. `influences` has a row per estimate and review:
-- psi, a, h, times, its item_id, snapshot, reviewer, position, tie_first and review_time, its `unevenness`, which is 0
-- where the order cannot matter, and a `side`, whose sign tells the two kinds of review apart.
{% import 'fragments.jinja' as fragments %}
{% import 'stages/test/clusters.jinja' as clusters %}
CREATE OR REPLACE MACRO _rfair_product_variances(influences) AS TABLE
WITH _rfair_list_products AS (
    SELECT
        estimate,
        item_id,
        {{ fragments.ratio_or_0('fsum(times * a * a) * fsum(times * h * h)', 'sum(times) - 1') }} AS shuffled,
        sum(times * unevenness * unevenness) AS unevenness,
        max(side) AS highest,
        min(side) AS lowest
    FROM query_table(influences)
    GROUP BY estimate, item_id, snapshot
),

_rfair_item_products AS (
    SELECT
        estimate,
        sum(shuffled) AS shuffled,
        sum(unevenness) > 1e-24 * sum(sum(unevenness)) OVER (PARTITION BY estimate) AS is_ordered,
        max(highest) > 1e-12 AS has_high,
        min(lowest) < -1e-12 AS has_low
    FROM _rfair_list_products
    GROUP BY estimate, item_id
),

_rfair_products AS MATERIALIZED (
    SELECT
        estimate,
        sum(parts.shuffled) AS shuffled,
        {{ clusters.is_concentrated('sum(parts.shuffled)', 'sum(parts.shuffled ** 2)') }} AS is_concentrated,
        least(count(*) FILTER (is_ordered AND has_high), count(*) FILTER (is_ordered AND has_low)) AS telling_items
    FROM _rfair_item_products AS parts
    GROUP BY estimate
),

_rfair_product_series AS (
    SELECT
        *,
        a AS d,
        h AS g
    FROM query_table(influences)
    WHERE estimate IN (
        SELECT few.estimate FROM _rfair_products AS few
        WHERE few.is_concentrated
    )
),

_rfair_product_lags AS (
    SELECT * FROM _rfair_lagged('_rfair_product_series')
),

_rfair_product_moments AS MATERIALIZED (
    SELECT * FROM _rfair_influence_moments(influences)
    INNER JOIN _rfair_products USING (estimate)
    LEFT JOIN _rfair_design_effects('_rfair_product_lags') USING (estimate)
)

SELECT
    clustered.*,
    coalesce(moments.design_effect, 1) * moments.shuffled AS shuffled
FROM _rfair_clustered('_rfair_product_moments') AS clustered
INNER JOIN _rfair_product_moments AS moments USING (estimate);
