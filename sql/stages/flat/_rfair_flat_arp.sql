-- ARP: the share of a group's mixed pairs in which its member is on top.
--
-- A group's k members have n - place rows below each, and k(k - 1) / 2 of those pairs are within
-- the group, so no pair is visited. A ranking without a mixed pair for the group is left out.
--
-- shown:  scope  ranking_id  group_name  position
--         0      1           A           1
--         0      1           B           2
--         0      1           A           3
--         0      1           A           4
--
-- FROM _rfair_flat_arp('shown', 'mean') ORDER BY group_name;
--
--   scope  group_name  arp
--   0      A           0.33
--   0      B           0.67
CREATE OR REPLACE MACRO _rfair_flat_arp(shown, pooling) AS TABLE
WITH _rfair_places AS (
    SELECT
        scope,
        ranking_id,
        group_name,
        row_number() OVER (PARTITION BY ranking_id ORDER BY position) AS place
    FROM query_table(shown)
),

_rfair_counts AS (
    SELECT
        scope,
        group_name,
        count(*) AS k,
        sum(count(*)) OVER (PARTITION BY ranking_id) AS n,
        sum(place) AS places
    FROM _rfair_places
    GROUP BY scope, ranking_id, group_name
)

SELECT
    scope,
    group_name,
    sum((k * n - places - k * (k - 1) // 2) / (k * (n - k)))
    / CASE WHEN pooling = 'sum' THEN 1 ELSE count(*) END AS arp
FROM _rfair_counts
WHERE k < n
GROUP BY scope, group_name;
