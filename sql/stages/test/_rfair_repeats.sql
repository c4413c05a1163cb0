-- The pairs of an item and a reviewer that have several reviews, or several snapshots of one.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_repeats(ranked_reviews) AS TABLE
WITH _rfair_pair_hashes AS (
    SELECT hash(item_id, reviewer) AS pair
    FROM query_table(ranked_reviews)
    WHERE reviewer >= 0
),

-- Where nearly all differ, a sort is faster than a hash table.
_rfair_repeated_hashes AS (
    SELECT pair FROM _rfair_pair_hashes
    QUALIFY pair = lag(pair) OVER (ORDER BY pair)
)

SELECT DISTINCT
    reviews.item_id,
    reviews.reviewer
FROM query_table(ranked_reviews) AS reviews
WHERE hash(reviews.item_id, reviews.reviewer) IN (SELECT repeated.pair FROM _rfair_repeated_hashes AS repeated);
