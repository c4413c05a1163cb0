-- The seven group metrics that are sums over positions: scope, group_name, metric, value.
--
-- `rankings` is what to divide a sum by. A group's utility is that of `pool` or, where that is
-- NULL, of its shown rows.
--
-- shown:  scope  group_name  weight  position  exposure  utility  clicks
--         0      A           1       1         1.0       1        1
--         0      B           1       2         0.63      1        1
--         0      A           1       3         0.5       1        1
--
-- pool:  scope  group_name  members  rankings  utility
--        0      A           2        1         NULL
--        0      B           1        1         2
--        0      C           1        1         NULL
--
-- SELECT metric, group_name, value FROM _rfair_flat_sums('shown', 'pool', 0.1, 0.5)
-- WHERE metric IN ('EXP', 'EXPU') ORDER BY ALL;
--
--   metric  group_name  value
--   EXP     A           0.75
--   EXP     B           0.63
--   EXP     C           0.0
--   EXPU    A           0.75
--   EXPU    B           0.315
--   EXPU    C           NULL
{% from 'stages/flat/metrics.jinja' import sums %}
CREATE OR REPLACE MACRO _rfair_flat_sums(shown, pool, p, decay) AS TABLE
WITH _rfair_sums AS (
    SELECT
        scope,
        group_name,
        sum(weight * exposure) AS exposure,
        sum(weight * utility) AS utility,
        sum(weight * clicks) AS clicks,
        100 * p * sum(weight * pow(1 - p, position - 1)) AS geometric,
        (1 - decay) * sum(weight * pow(decay, position - 1)) AS rank_biased
    FROM query_table(shown)
    GROUP BY scope, group_name
),

_rfair_metrics AS (
    SELECT
        sizes.scope,
        sizes.group_name,
        nullif(coalesce(sizes.utility, sums.utility), 0) AS merit,
        coalesce(sums.exposure, 0) / nullif(sizes.members, 0) / sizes.rankings AS exp,
        coalesce(sums.exposure, 0) / merit AS expu,
        coalesce(sums.clicks, 0) / merit AS expru,
        coalesce(sums.geometric, 0) / nullif(sizes.members, 0) / sizes.rankings AS awrf,
        coalesce(sums.rank_biased, 0) / sizes.rankings AS erbe,
        erbe / nullif(sizes.members, 0) AS erbp,
        coalesce(sums.rank_biased, 0) / merit AS erbr
    FROM query_table(pool) AS sizes
    LEFT JOIN _rfair_sums AS sums ON sizes.scope = sums.scope AND sizes.group_name = sums.group_name
)

SELECT
    scope,
    group_name,
    unnest({{ sums }}) AS metric,
    unnest([{{ sums | join(', ') | lower }}]) AS value
FROM _rfair_metrics;
