-- The sums over clusters that _rfair_clustered takes. `influences` has a row per estimate and review:
-- item_id, reviewer, psi, and the two factors of ψ that a reviewer's reviews may share: a and h.
-- A row stands for so many `times` that review, each by another reviewer. If a column `is_repeat` says that a
-- reviewer has no other row in the item, the row is a unit as it stands.
CREATE OR REPLACE MACRO _rfair_influence_moments(influences) AS TABLE
WITH _rfair_marked_terms AS NOT MATERIALIZED (
    SELECT
        estimate,
        item_id,
        reviewer,
        times,
        psi,
        a,
        h,
        -- A real column comes before its stand-in.
        TRUE AS is_repeat,
        is_repeat AS may_repeat
    FROM query_table(influences)
),

_rfair_merged_terms AS MATERIALIZED (
    SELECT
        estimate,
        item_id,
        reviewer,
        max(times) AS times,
        sum(psi) AS psi,
        sum(a) AS a,
        avg(h) AS h
    FROM _rfair_marked_terms
    WHERE may_repeat
    GROUP BY estimate, item_id, reviewer
),

_rfair_unit_terms AS NOT MATERIALIZED (
    SELECT * FROM _rfair_merged_terms
    UNION ALL
    SELECT * EXCLUDE (is_repeat, may_repeat) FROM _rfair_marked_terms
    WHERE NOT may_repeat
)

SELECT * FROM _rfair_unit_moments('_rfair_unit_terms');
