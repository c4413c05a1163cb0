-- The number of reviews in each list: item_id, snapshot, length.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_lengths(ranked_reviews) AS TABLE
SELECT
    item_id,
    snapshot,
    count(*) AS length
FROM query_table(ranked_reviews)
GROUP BY item_id, snapshot;
