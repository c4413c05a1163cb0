-- The number of reviews in each list: item_id, snapshot, length. stored_count and is_declared are what
-- the view rfair_ranked says of the item's review_count and of `complete`. Other sources have neither.
-- `fetched` adds the odd copy, which took a place on a scraped page, but not those of a list saved twice.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_lengths(ranked_reviews, is_sliced) AS TABLE
WITH _rfair_listed AS (
    SELECT
        item_id,
        snapshot,
        copies,
        -- A real column comes before its stand-in.
        NULL AS rfair_review_count,
        NULL AS rfair_complete,
        rfair_review_count::DOUBLE AS stored_count,
        rfair_complete::BOOLEAN AS is_declared
    FROM query_table(ranked_reviews)
)

SELECT
    item_id,
    snapshot,
    count(*) AS length,
    count(*) + CASE WHEN 2 * sum(copies) < count(*) THEN sum(copies)::BIGINT ELSE 0 END AS fetched,
    max(stored_count) AS stored_count,
    bool_and(is_declared) AS is_declared
FROM _rfair_listed
GROUP BY item_id, snapshot
HAVING (SELECT checked.is_valid FROM _rfair_require_one_system(ranked_reviews, is_sliced) AS checked);
