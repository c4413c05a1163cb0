-- One of the two tables of what readers take away. The other is never made.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_perceived(item_perception, perception, per_item) AS TABLE
SELECT * FROM query_table(CASE WHEN per_item THEN item_perception ELSE perception END);
