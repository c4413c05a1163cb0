-- The combinations that each lead holds.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_lead_members(leads, combinations) AS TABLE
SELECT
    chosen.lead,
    every.combination
FROM query_table(leads) AS chosen
INNER JOIN query_table(combinations) AS every ON list_has_all(every.own_levels, chosen.subgroup);
