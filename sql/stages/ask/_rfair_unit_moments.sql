-- The sums over clusters that _rfair_clustered takes, from a row for each estimate, item and reviewer.
CREATE OR REPLACE MACRO _rfair_unit_moments(unit_terms) AS TABLE
WITH _rfair_item_terms AS (
    SELECT
        estimate,
        sum(times * psi) ** 2 AS square
    FROM query_table(unit_terms)
    GROUP BY estimate, item_id
),

_rfair_reviewer_terms AS (
    SELECT
        estimate,
        max(times) AS times,
        sum(psi) ** 2 AS square,
        sum(times * psi * psi) AS unit2,
        sum(a) ** 2 - sum(a * a) AS pairs_a,
        sum(h) ** 2 - sum(h * h) AS pairs_h,
        count(*) * (count(*) - 1) AS pairs
    FROM query_table(unit_terms)
    GROUP BY estimate, reviewer
),

_rfair_item_moments AS (
    SELECT
        estimate,
        count(*) AS items,
        sum(square) AS item2,
        sum(square * square) AS item4
    FROM _rfair_item_terms
    GROUP BY estimate
),

_rfair_reviewer_moments AS (
    SELECT
        estimate,
        sum(times * square) AS reviewer2,
        sum(times * square * square) AS reviewer4,
        sum(COLUMNS('unit2|pairs'))
    FROM _rfair_reviewer_terms
    GROUP BY estimate
)

SELECT * FROM _rfair_item_moments INNER JOIN _rfair_reviewer_moments USING (estimate);
