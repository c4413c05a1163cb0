-- The seven group metrics that are sums over positions, a column each.
--
-- A scope is what one result covers: the id of a ranking, or NULL for all of them. `rankings` is
-- what to divide a sum by.
--
-- shown:  scope  group_name  position  exposure  utility  clicks
--         0      A           1         1.0       1        1
--         0      B           2         0.63      1        1
--         0      A           3         0.5       1        1
--
-- pool:  scope  group_name  members  rankings
--        0      A           2        1
--        0      B           1        1
--        0      C           1        1
--
-- SELECT group_name, exp, erbe FROM _rfair_flat_sums('shown', 'pool', 0.1, 0.5) ORDER BY ALL;
--
--   group_name  exp   erbe
--   A           0.75  0.625
--   B           0.63  0.25
--   C           0.0   0.0
CREATE OR REPLACE MACRO _rfair_flat_sums(shown, pool, p, decay) AS TABLE
WITH _rfair_sums AS (
    SELECT
        scope,
        group_name,
        sum(exposure) AS exposure,
        sum(utility) AS utility,
        sum(clicks) AS clicks,
        100 * p * sum(pow(1 - p, position - 1)) AS geometric,
        (1 - decay) * sum(pow(decay, position - 1)) AS rank_biased
    FROM query_table(shown)
    GROUP BY scope, group_name
)

SELECT
    sizes.scope,
    sizes.group_name,
    coalesce(sums.exposure, 0) / sizes.members / sizes.rankings AS exp,
    sums.exposure / nullif(sums.utility, 0) AS expu,
    sums.clicks / nullif(sums.utility, 0) AS expru,
    coalesce(sums.geometric, 0) / sizes.members / sizes.rankings AS awrf,
    coalesce(sums.rank_biased, 0) / sizes.rankings AS erbe,
    coalesce(sums.rank_biased, 0) / sizes.members / sizes.rankings AS erbp,
    sums.rank_biased / nullif(sums.utility, 0) AS erbr
FROM query_table(pool) AS sizes
LEFT JOIN _rfair_sums AS sums
    ON sizes.scope IS NOT DISTINCT FROM sums.scope AND sizes.group_name = sums.group_name;
