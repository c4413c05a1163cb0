-- NDKL: how far the groups' shares in each prefix are from a target, weighted by exposure.
--
-- With c members of each group in a prefix of t, KL = Σ c·ln(c / target) / t - ln(t). A row changes
-- one term of that sum, so a running total gives every prefix. Where target_share is NULL, the
-- target is the group's share of the whole ranking.
--
-- ranked:  scope  ranking_id  group_name  weight  position  exposure  is_shown  target_share
--          0      1           A           1       1         1.0       true      0.5
--          0      1           B           1       2         0.6309    true      0.5
--
-- FROM _rfair_flat_ndkl('ranked', 'mean');
--
--   scope  ndkl
--   0      0.425
{% from 'stages/flat/metrics.jinja' import x_ln %}
CREATE OR REPLACE MACRO _rfair_flat_ndkl(ranked, pooling) AS TABLE
WITH _rfair_counts AS (
    SELECT
        scope,
        ranking_id,
        position,
        exposure,
        is_shown,
        weight,
        sum(weight) OVER (PARTITION BY ranking_id, group_name ORDER BY position ASC ROWS UNBOUNDED PRECEDING) AS c,
        coalesce(
            target_share,
            sum(weight) OVER (PARTITION BY ranking_id, group_name) / sum(weight) OVER (PARTITION BY ranking_id)
        ) AS wanted_share
    FROM query_table(ranked)
),

_rfair_prefixes AS (
    SELECT
        scope,
        ranking_id,
        wanted_share > 0 OR weight = 0 AS is_finite,
        nullif(sum(weight) OVER prefix, 0) AS t,
        sum({{ x_ln('c', 'wanted_share') }} - {{ x_ln('c - weight', 'wanted_share') }}) OVER prefix AS terms,
        -- A candidate with several groups has several rows, and the last completes the prefix.
        CASE WHEN lead(position, 1, 0) OVER prefix != position AND t > 0 THEN exposure END AS heed
    FROM _rfair_counts
    WHERE is_shown
    WINDOW prefix AS (PARTITION BY ranking_id ORDER BY position ASC ROWS UNBOUNDED PRECEDING)
),

_rfair_rankings AS (
    SELECT
        scope,
        -- A group that is shown against a target of 0 is infinitely far from it.
        CASE
            WHEN bool_and(is_finite) THEN sum(heed * greatest(terms / t - ln(abs(t)), 0)) / nullif(sum(heed), 0)
        END AS ndkl
    FROM _rfair_prefixes
    GROUP BY scope, ranking_id
)

SELECT
    scope,
    CASE WHEN count(ndkl) = count(*) THEN sum(ndkl) / CASE WHEN pooling = 'sum' THEN 1 ELSE count(*) END END AS ndkl
FROM _rfair_rankings
GROUP BY scope;
