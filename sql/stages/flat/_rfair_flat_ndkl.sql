-- NDKL: how far the groups' shares in each prefix are from a target, weighted by exposure.
--
-- With c members of each group in a prefix of t, KL = Σ c·ln(c / target) / t - ln(t). A row changes
-- one term of that sum, so a running total gives every prefix. `target` is a map from group to
-- share, or NULL for the shares of the whole ranking.
--
-- ranked:  scope  ranking_id  group_name  position  exposure  is_shown
--          0      1           A           1         1.0       true
--          0      1           B           2         0.6309    true
--
-- FROM _rfair_flat_ndkl('ranked', MAP {'A': 0.5, 'B': 0.5}, 'mean');
--
--   scope  ndkl
--   0      0.425
CREATE OR REPLACE MACRO _rfair_flat_ndkl(ranked, target, pooling) AS TABLE
WITH _rfair_counts AS (
    SELECT
        scope,
        ranking_id,
        position,
        exposure,
        is_shown,
        row_number() OVER (PARTITION BY ranking_id, group_name ORDER BY position) AS c,
        CASE
            WHEN target IS NULL
                THEN
                    count(*) OVER (PARTITION BY ranking_id, group_name)
                    / count(*) OVER (PARTITION BY ranking_id)
            ELSE target[group_name::VARCHAR]
        END AS wanted_share
    FROM query_table(ranked)
),

_rfair_prefixes AS (
    SELECT
        scope,
        ranking_id,
        exposure,
        wanted_share,
        sum(c * ln(c) - (c - 1) * ln(greatest(c - 1, 1)) - ln(nullif(wanted_share, 0))) OVER prefix
        / row_number() OVER prefix - ln(row_number() OVER prefix) AS divergence
    FROM _rfair_counts
    WHERE is_shown
    WINDOW prefix AS (PARTITION BY ranking_id ORDER BY position ROWS UNBOUNDED PRECEDING)
),

_rfair_rankings AS (
    SELECT
        scope,
        -- A group that is shown against a target of 0 is infinitely far from it.
        CASE
            WHEN min(wanted_share) > 0 THEN sum(exposure * greatest(divergence, 0)) / nullif(sum(exposure), 0)
        END AS ndkl
    FROM _rfair_prefixes
    GROUP BY scope, ranking_id
)

SELECT
    scope,
    CASE WHEN count(ndkl) = count(*) THEN sum(ndkl) / CASE WHEN pooling = 'sum' THEN 1 ELSE count(*) END END AS ndkl
FROM _rfair_rankings
GROUP BY scope;
