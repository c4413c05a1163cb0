-- The positions that reviews hold, so that each use of the attention need not scan them again.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_positions(ranked_reviews) AS TABLE
-- The list tells the planner that they are few, so that a join hashes them and not the reviews.
SELECT unnest(list(position)) AS position
FROM (SELECT DISTINCT position FROM query_table(ranked_reviews));
