-- How many lists have each length: length, lists.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_length_sums(ranked_reviews) AS TABLE
WITH _rfair_lengths AS (
    SELECT count(*) AS length
    FROM query_table(ranked_reviews)
    GROUP BY item_id, snapshot
)

SELECT
    length,
    count(*)::DOUBLE AS lists
FROM _rfair_lengths
GROUP BY length;
