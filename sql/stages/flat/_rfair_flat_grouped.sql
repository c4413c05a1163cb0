-- Rows that have a slice and a candidate_key, once for each of the candidate's groups: they gain
-- group_name and weight. Those are the catalog's or else the ranked rows', and NULL if it is not there.
CREATE OR REPLACE MACRO _rfair_flat_grouped(keyed, ranked, catalog, from_catalog) AS TABLE
WITH _rfair_memberships AS (
    SELECT
        NULL AS slice,
        candidate_key,
        group_name,
        weight
    FROM query_table(catalog)
    UNION ALL
    SELECT DISTINCT
        slice,
        candidate_key,
        group_name,
        1 AS weight
    FROM query_table(ranked)
    WHERE NOT from_catalog
)

SELECT
    keyed_rows.*,
    memberships.group_name,
    memberships.weight
FROM query_table(keyed) AS keyed_rows
LEFT JOIN _rfair_memberships AS memberships
    ON
        keyed_rows.candidate_key = memberships.candidate_key
        AND CASE WHEN NOT from_catalog THEN keyed_rows.slice END IS NOT DISTINCT FROM memberships.slice;
