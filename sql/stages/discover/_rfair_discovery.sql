-- The table of rfair_discover.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_discovery(judged_leads) AS TABLE
SELECT * EXCLUDE (parts, place) FROM query_table(judged_leads)
ORDER BY place;
