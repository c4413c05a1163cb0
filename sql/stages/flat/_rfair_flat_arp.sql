-- ARP: the share of a group's mixed pairs in which its member is on top.
--
-- A group's k members have n - place rows below each, and k(k - 1) / 2 of those pairs are within
-- the group, so no pair is visited. A ranking without a mixed pair for the group is left out.
-- A weight is 0 or 1.
--
-- shown:  scope  ranking_id  group_name  position  weight
--         0      1           A           1         1
--         0      1           B           2         1
--         0      1           A           3         1
--         0      1           A           4         1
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
        weight,
        dense_rank() OVER (PARTITION BY ranking_id ORDER BY position ASC) AS place
    FROM query_table(shown)
),

_rfair_counts AS (
    SELECT
        scope,
        group_name,
        sum(weight) AS k,
        max(max(place)) OVER (PARTITION BY ranking_id) AS n,
        sum(weight * place) AS places
    FROM _rfair_places
    GROUP BY scope, ranking_id, group_name
)

SELECT
    scope,
    group_name,
    sum((k * n - places - k * (k - 1) / 2) / (k * (n - k)))
    / CASE WHEN pooling = 'sum' THEN 1 ELSE count(*) END AS arp
FROM _rfair_counts
WHERE k > 0 AND k < n
GROUP BY scope, group_name;
