-- The few columns of `weighted_reviews` that `explain` needs.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_covariate_rows(weighted_reviews) AS TABLE
SELECT
    family,
    estimate AS own_estimate,
    item_id,
    snapshot,
    reviewer,
    position,
    tie_first,
    review_time,
    weight AS w,
    exposure AS x,
    given_1,
    given_2
FROM query_table(weighted_reviews);
