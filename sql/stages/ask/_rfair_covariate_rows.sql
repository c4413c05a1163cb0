-- The few columns of `weighted_reviews` that `explain` needs, with numbers for its item and its list.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_covariate_rows(weighted_reviews, numbered_lists, repeats) AS TABLE
SELECT
    reviews.family,
    reviews.estimate AS own_estimate,
    lists.item AS item_id,
    lists.list,
    reviews.reviewer,
    again.reviewer IS NOT NULL AS is_repeat,
    reviews.position,
    reviews.tie_first,
    reviews.review_time,
    reviews.weight AS w,
    reviews.exposure AS x,
    reviews.given_1,
    reviews.given_2
FROM query_table(weighted_reviews) AS reviews
LEFT JOIN query_table(numbered_lists) AS lists USING (item_id, snapshot)
LEFT JOIN query_table(repeats) AS again ON reviews.item_id = again.item_id AND reviews.reviewer = again.reviewer;
