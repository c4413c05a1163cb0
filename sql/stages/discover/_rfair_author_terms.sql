-- Each reviewer's sums, the same for every lead: all_a, all_reviews, and all_shares, which counts their units.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_author_terms(combined_reviews, numbered_lists, units) AS TABLE
WITH _rfair_author_reviews AS NOT MATERIALIZED (
    SELECT
        reviews.reviewer,
        reviews.x,
        lists.mean
    FROM query_table(combined_reviews) AS reviews
    LEFT JOIN query_table(numbered_lists) AS lists USING (list)
),

_rfair_author_copies AS (
    SELECT
        reviewer,
        sum(reviews - share) AS copies
    FROM query_table(units)
    WHERE family = 1
    GROUP BY reviewer
)

SELECT
    reviewer,
    sum(x - mean) AS all_a,
    count(*)::DOUBLE AS all_reviews,
    all_reviews - coalesce(max(copies), 0) AS all_shares
FROM _rfair_author_reviews
LEFT JOIN _rfair_author_copies USING (reviewer)
GROUP BY reviewer;
