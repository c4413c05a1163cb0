-- Each group's target in each topic: topic, group_name, share. It is that of `target` or else the
-- group's share of the catalog, with `from_catalog`, or of the topic's pool.
CREATE OR REPLACE MACRO _rfair_flat_target_shares(
    topics, ranked, pool_members, catalog, target, from_catalog
) AS TABLE
WITH _rfair_common_shares AS (
    SELECT * FROM _rfair_flat_named_target(ranked, catalog, target)
    UNION ALL
    SELECT
        group_name,
        sum(weight) / nullif(sum(sum(weight)) OVER (), 0) AS share
    FROM query_table(catalog)
    WHERE target IS NULL AND from_catalog
    GROUP BY group_name
)

SELECT
    topic,
    group_name,
    share
FROM query_table(topics)
CROSS JOIN _rfair_common_shares
UNION ALL
SELECT
    topic,
    group_name,
    sum(weight) / nullif(sum(sum(weight)) OVER (PARTITION BY topic), 0) AS share
FROM query_table(pool_members)
WHERE target IS NULL AND NOT from_catalog
GROUP BY topic, group_name;
