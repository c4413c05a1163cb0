-- The combinations that each lead holds.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_lead_members(leads, combinations) AS TABLE
WITH _rfair_listed_levels AS (
    SELECT
        combination,
        list_value(*COLUMNS('^level_\d+$')) AS own_levels
    FROM query_table(combinations)
)

SELECT
    chosen.lead,
    every.combination
FROM query_table(leads) AS chosen
INNER JOIN _rfair_listed_levels AS every ON list_has_all(every.own_levels, chosen.subgroup);
