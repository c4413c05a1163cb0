-- The moments that _rfair_clustered takes, for each of `differences`: of ψ in its slice and −ψ in the
-- baseline. `sides` is the lifts, each with its baseline_family and group_number.
-- A unit is one reviewer's reviews of one item, on both sides, and its h is their mean.
CREATE OR REPLACE MACRO _rfair_paired_moments(weighted_reviews, sides, differences) AS TABLE
-- On these scales, a cluster's ψ on one side is own − lift·a.
WITH _rfair_side_reviews AS MATERIALIZED (
    SELECT
        lifted.family,
        lifted.baseline_family,
        lifted.group_number,
        reviews.item_id,
        reviews.reviewer,
        reviews.own / nullif(lifted.expected, 0) AS own,
        reviews.a / nullif(lifted.wt, 0) AS a
    FROM query_table(weighted_reviews) AS reviews
    -- Each has a match. An outer join keeps its place in the plan.
    LEFT JOIN query_table(sides) AS lifted ON reviews.estimate = lifted.estimate
),

_rfair_baseline_reviews AS (
    SELECT * FROM _rfair_side_reviews
    WHERE family = baseline_family
),

_rfair_side_units AS MATERIALIZED (
    SELECT
        family,
        baseline_family,
        item_id,
        reviewer,
        count(*) AS n
    FROM _rfair_side_reviews
    GROUP BY family, baseline_family, item_id, reviewer
),

_rfair_baseline_units AS (
    SELECT * FROM _rfair_side_units
    WHERE family = baseline_family
),

-- `share` is a review's weight in its unit's mean: in the baseline alone, or with a slice.
_rfair_unit_shares AS MATERIALIZED (
    SELECT
        later.*,
        earlier.n AS base_n,
        1 / (later.n + coalesce(earlier.n, 0)) AS share
    FROM _rfair_side_units AS later
    LEFT JOIN _rfair_baseline_units AS earlier
        ON
            later.baseline_family = earlier.family
            AND later.item_id = earlier.item_id AND later.reviewer = earlier.reviewer
            AND later.family != earlier.family
),

-- A slice's `shares` are what it changes in those of the baseline, so in a unit that both have they add up to 0.
_rfair_paired_terms AS MATERIALIZED (
    SELECT
        reviews.*,
        units.share AS shares,
        units.share AS later_shares
    FROM _rfair_side_reviews AS reviews
    INNER JOIN _rfair_unit_shares AS units USING (family, item_id, reviewer)
    UNION ALL
    SELECT
        reviews.* REPLACE (units.family AS family, 0 AS own, 0 AS a),
        units.share - 1 / units.base_n AS shares,
        0 AS later_shares
    FROM _rfair_baseline_reviews AS reviews
    INNER JOIN _rfair_unit_shares AS units USING (baseline_family, item_id, reviewer)
    WHERE units.base_n IS NOT NULL
),

_rfair_paired_item_terms AS (
    SELECT * REPLACE (0 AS reviewer) FROM _rfair_paired_terms
),

_rfair_paired_reviewer_terms AS (
    SELECT * REPLACE (0 AS item_id) FROM _rfair_paired_terms
)

SELECT
    estimate,
    by_item.clusters AS items,
    by_item.psi2 AS item2,
    by_item.psi4 AS item4,
    by_reviewer.psi2 AS reviewer2,
    by_reviewer.psi4 AS reviewer4,
    by_unit.psi2 AS unit2,
    by_reviewer.a2 - by_unit.a2 AS pairs_a,
    by_reviewer.h2 - by_unit.h2 AS pairs_h,
    by_reviewer.units2 - by_unit.units2 AS pairs
FROM _rfair_paired_sums('_rfair_paired_item_terms', differences) AS by_item
LEFT JOIN _rfair_paired_sums('_rfair_paired_reviewer_terms', differences) AS by_reviewer USING (estimate)
LEFT JOIN _rfair_paired_sums('_rfair_paired_terms', differences) AS by_unit USING (estimate);
