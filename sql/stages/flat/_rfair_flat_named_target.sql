-- `target` as group_name, share, with each group spelt as the ranked rows or the catalog spell it.
CREATE OR REPLACE MACRO _rfair_flat_named_target(ranked, catalog, target) AS TABLE
WITH _rfair_given_shares AS (
    SELECT
        unnest(map_keys(target)) AS spelling,
        unnest(map_values(target)) AS share
),

_rfair_known_groups AS (
    SELECT group_name FROM query_table(catalog)
    WHERE target IS NOT NULL
    UNION
    SELECT group_name FROM query_table(ranked)
    WHERE target IS NOT NULL
)

SELECT
    coalesce(known.group_name, given.spelling) AS group_name,
    sum(given.share) AS share
FROM _rfair_given_shares AS given
LEFT JOIN _rfair_known_groups AS known ON _rfair_folded(given.spelling) = _rfair_folded(known.group_name)
GROUP BY ALL;
