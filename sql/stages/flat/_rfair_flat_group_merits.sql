-- `sizes`, with each group's utility in the pools, shown or not: once for each ranking of a topic.
CREATE OR REPLACE MACRO _rfair_flat_group_merits(sizes, topics, pool_members) AS TABLE
WITH _rfair_merits AS (
    SELECT
        scope,
        group_name,
        sum(samples * weight * utility) AS merit
    FROM query_table(pool_members)
    INNER JOIN query_table(topics) USING (topic)
    GROUP BY scope, group_name
)

SELECT
    scope,
    group_name,
    members,
    rankings,
    coalesce(merit, 0) AS utility
FROM query_table(sizes)
SEMI JOIN query_table(topics) USING (scope)
LEFT JOIN _rfair_merits USING (scope, group_name);
