-- The positions that reviews hold, so that each use of the attention need not scan them again.
-- `is_observed` says whether their exposure is.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_positions(ranked_reviews) AS TABLE
-- The list tells the planner that they are few, so that a join hashes them and not the reviews.
SELECT
    unnest(list(position)) AS position,
    bool_or(is_observed) AS is_observed
FROM (
    SELECT DISTINCT
        position,
        observed IS NOT NULL AS is_observed
    FROM query_table(ranked_reviews)
);
