-- The reviews that `compare` cannot tell apart: those of one group, item and reviewer on one side.
-- `within_due` is what they are due from the order of reviews alone. Hidden reviews have one row for a list and
-- group, with the sums of one of them, and it stands for so many `times` as many reviewers.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_like_reviews(weighted_reviews, cells) AS TABLE
SELECT
    family,
    estimate AS own_estimate,
    item_id,
    reviewer,
    1e0 AS times,
    count(*) AS n,
    sum(own) AS own,
    sum(a) AS a,
    sum(got) AS got,
    sum(weight * mean) AS within_due
FROM query_table(weighted_reviews)
GROUP BY family, estimate, item_id, reviewer
UNION ALL
SELECT
    family,
    estimate AS own_estimate,
    item_id,
    -row_number() OVER () AS reviewer,
    hidden AS times,
    1 AS n,
    -exposure_lift * due AS own,
    -due AS a,
    0 AS got,
    weight * mean AS within_due
FROM query_table(cells)
WHERE hidden > 0;
