-- For each scope and group: its members, shown or not, and the number of rankings to divide by.
-- The members are those of `catalog` with `from_catalog`, else the distinct candidates of the scope.
CREATE OR REPLACE MACRO _rfair_flat_group_sizes(ranked, rankings, catalog, from_catalog, pooling) AS TABLE
WITH _rfair_scopes AS (
    SELECT
        scope,
        CASE WHEN pooling = 'sum' THEN 1 ELSE count(*) END AS divisor
    FROM query_table(rankings)
    WHERE ranking_id IS NOT NULL
    GROUP BY scope
),

_rfair_catalog_sizes AS (
    SELECT
        group_name,
        sum(weight) AS members
    FROM query_table(catalog)
    GROUP BY group_name
),

_rfair_members AS (
    SELECT
        scope,
        group_name,
        count(DISTINCT candidate_id) + count(*) - count(candidate_id) AS members
    FROM query_table(ranked)
    WHERE NOT from_catalog
    GROUP BY scope, group_name
    UNION ALL
    SELECT
        scopes.scope,
        sizes.group_name,
        sizes.members
    FROM _rfair_scopes AS scopes
    CROSS JOIN _rfair_catalog_sizes AS sizes
)

SELECT
    scope,
    group_name,
    members,
    divisor AS rankings,
    NULL::DOUBLE AS utility
FROM _rfair_members
INNER JOIN _rfair_scopes USING (scope);
