-- The reviews that `compare` cannot tell apart: those of one group, item and reviewer on one side.
-- `within_due` is what they are due from the order of reviews alone.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_like_reviews(weighted_reviews) AS TABLE
SELECT
    family,
    estimate AS own_estimate,
    item_id,
    reviewer,
    count(*) AS n,
    sum(own) AS own,
    sum(a) AS a,
    sum(got) AS got,
    sum(weight * mean) AS within_due
FROM query_table(weighted_reviews)
GROUP BY family, estimate, item_id, reviewer;
