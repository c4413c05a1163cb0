-- The positions that reviews hold, so that each use of the attention need not scan them again.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_positions(placed) AS TABLE
SELECT DISTINCT position FROM query_table(placed);
