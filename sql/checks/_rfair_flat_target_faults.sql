-- A `message` if `target` is not shares that sum to 1 and cover every shown group.
CREATE OR REPLACE MACRO _rfair_flat_target_faults(shown, target) AS TABLE
WITH _rfair_shares AS (
    SELECT
        unnest(map_keys(target)) AS group_name,
        unnest(map_values(target)) AS share
)

SELECT concat('target must be shares from 0 to 1 that sum to 1, not ', target, '.') AS message
FROM _rfair_shares
HAVING NOT bool_and(coalesce(share BETWEEN 0 AND 1, FALSE)) OR abs(sum(share) - 1) > 1e-6
UNION ALL
SELECT concat('target leaves out group ''', group_name, '''. Give every group a share.') AS message
FROM (
    SELECT DISTINCT group_name FROM query_table(shown)
    WHERE weight > 0
) AS present
ANTI JOIN _rfair_shares AS given ON _rfair_folded(present.group_name) = _rfair_folded(given.group_name);
