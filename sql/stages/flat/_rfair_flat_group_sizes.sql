-- For each scope and group: its members, shown or not, and the number of rankings to divide by.
-- The members are those of `pool` with `from_pool`, else the distinct candidates of the scope.
CREATE OR REPLACE MACRO _rfair_flat_group_sizes(ranked, pool, from_pool, pooling) AS TABLE
WITH _rfair_scopes AS (
    SELECT
        scope,
        CASE WHEN pooling = 'sum' THEN 1 ELSE count(DISTINCT ranking_id) END AS rankings
    FROM query_table(ranked)
    GROUP BY scope
),

_rfair_pool_sizes AS (
    SELECT
        group_name,
        count(*) AS members
    FROM query_table(pool)
    GROUP BY group_name
),

_rfair_members AS (
    SELECT
        scope,
        group_name,
        count(DISTINCT candidate_id) + count(*) - count(candidate_id) AS members
    FROM query_table(ranked)
    WHERE NOT from_pool
    GROUP BY scope, group_name
    UNION ALL
    SELECT
        scopes.scope,
        sizes.group_name,
        sizes.members
    FROM _rfair_scopes AS scopes
    CROSS JOIN _rfair_pool_sizes AS sizes
)

SELECT
    groups.scope,
    groups.group_name,
    groups.members,
    scopes.rankings
FROM _rfair_members AS groups
INNER JOIN _rfair_scopes AS scopes ON groups.scope IS NOT DISTINCT FROM scopes.scope;
