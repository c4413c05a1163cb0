-- What each group's sums over units differ by from those over single reviews.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_unit_sums(units) AS TABLE
SELECT
    estimate,
    fsum(share - reviews) AS shares,
    fsum(share * share - reviews) AS shares2,
    fsum(own_own) AS own_own,
    fsum(own_a) AS own_a,
    fsum(a_a) AS a_a
FROM query_table(units)
GROUP BY estimate;
