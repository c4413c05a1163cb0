-- One row, sound = true, unless `target` is not shares that sum to 1 and cover every shown group.
CREATE OR REPLACE MACRO _rfair_flat_require_target(shown, target) AS TABLE
WITH _rfair_shares AS (
    SELECT
        unnest(map_keys(target)) AS group_name,
        unnest(map_values(target)) AS share
),

_rfair_left_out AS (
    SELECT group_name FROM query_table(shown)
    WHERE target IS NOT NULL
    EXCEPT
    SELECT group_name FROM _rfair_shares
)

SELECT CASE
    WHEN NOT bool_and(coalesce(share BETWEEN 0 AND 1, FALSE)) OR abs(sum(share) - 1) > 1e-6
        THEN error(concat('target must be shares from 0 to 1 that sum to 1, not ', target, '.'))
    WHEN EXISTS (SELECT 1 FROM _rfair_left_out)
        THEN error(concat(
            'target leaves out group ''',
            (SELECT min(left_out.group_name) FROM _rfair_left_out AS left_out),
            '''. Give every group a share.'
        ))
    ELSE TRUE
END AS sound
FROM _rfair_shares;
