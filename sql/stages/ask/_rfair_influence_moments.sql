-- The sums over clusters that _rfair_clustered takes. `influences` has a row per estimate and review:
-- item_id, reviewer, psi, and the two factors of ψ that a reviewer's reviews may share: a and h.
-- A row stands for so many `times` that review, each by another reviewer.
CREATE OR REPLACE MACRO _rfair_influence_moments(influences) AS TABLE
WITH _rfair_unit_terms AS MATERIALIZED (
    SELECT
        estimate,
        item_id,
        reviewer,
        max(times) AS times,
        sum(psi) AS psi,
        sum(a) AS a,
        avg(h) AS h
    FROM query_table(influences)
    GROUP BY estimate, item_id, reviewer
)

SELECT * FROM _rfair_unit_moments('_rfair_unit_terms');
