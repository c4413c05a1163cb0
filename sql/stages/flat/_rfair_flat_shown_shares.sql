-- For each ranking, and each group that it shows or that has a target: topic, ranking_id, group_name,
-- share (of the shown candidates), heeded_share (of TREC's attention), target_share, and skew.
CREATE OR REPLACE MACRO _rfair_flat_shown_shares(shown, targets) AS TABLE
WITH _rfair_amounts AS (
    SELECT
        topic,
        ranking_id,
        group_name,
        sum(weight) AS members,
        sum(weight / log2(greatest(position, 2))) AS heed
    FROM query_table(shown)
    WHERE weight > 0
    GROUP BY topic, ranking_id, group_name
),

_rfair_rankings AS (
    SELECT DISTINCT
        topic,
        ranking_id
    FROM _rfair_amounts
),

_rfair_aims AS (
    SELECT
        topic,
        ranking_id,
        group_name,
        share AS aim
    FROM _rfair_rankings
    INNER JOIN query_table(targets) USING (topic)
    WHERE share > 0
)

SELECT
    topic,
    ranking_id,
    group_name,
    coalesce(members, 0) / sum(members) OVER (PARTITION BY ranking_id) AS share,
    coalesce(heed, 0) / sum(heed) OVER (PARTITION BY ranking_id) AS heeded_share,
    coalesce(aim, 0) AS target_share,
    ln(abs(nullif(share, 0) / aim)) AS skew
FROM _rfair_amounts
FULL JOIN _rfair_aims USING (topic, ranking_id, group_name);
