-- What is summed by reviewer. Each review counts as a unit, and further rows take back the repeats.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_reviewer_terms(weighted_reviews, units) AS TABLE
SELECT
    family,
    estimate,
    reviewer,
    1::DOUBLE AS reviews,
    1::DOUBLE AS shares,
    own,
    a
FROM query_table(weighted_reviews)
UNION ALL
SELECT
    family,
    estimate,
    reviewer,
    0 AS reviews,
    repeated.share - repeated.reviews AS shares,
    0 AS own,
    0 AS a
FROM query_table(units) AS repeated;
