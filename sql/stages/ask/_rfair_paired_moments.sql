-- For each of `differences`, the sums of ψ and a that _rfair_clustered takes: of ψ in its slice and −ψ in the
-- baseline, so that an item or a reviewer that is in both is compared with itself.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_paired_moments(like_reviews, sides, differences) AS TABLE
-- On these scales, a cluster's ψ on one side is own − lift·a.
WITH _rfair_paired_terms AS NOT MATERIALIZED (
    SELECT
        lifted.family,
        lifted.baseline_family,
        lifted.group_number,
        reviews.item_id,
        reviews.reviewer,
        reviews.times,
        reviews.times * reviews.own / nullif(lifted.expected, 0) AS own,
        reviews.times * reviews.a / nullif(lifted.wt, 0) AS a
    FROM query_table(like_reviews) AS reviews
    -- Each has a match. An outer join keeps its place in the plan.
    LEFT JOIN query_table(sides) AS lifted ON reviews.own_estimate = lifted.estimate
),

_rfair_defined_differences AS (
    SELECT * FROM query_table(differences)
    WHERE effect IS NOT NULL
),

_rfair_paired_item_terms AS (
    SELECT * REPLACE (0 AS reviewer) FROM _rfair_paired_terms
),

_rfair_paired_reviewer_terms AS (
    SELECT * REPLACE (0 AS item_id) FROM _rfair_paired_terms
),

_rfair_paired_lifts AS (
    SELECT
        estimate,
        group_number,
        unnest([family, baseline_family]) AS family,
        unnest([exposure_lift, baseline_lift]) AS lift
    FROM _rfair_defined_differences
),

-- The sums take a row of hidden reviews for one reviewer. This parts it into as many as it stands for.
_rfair_parted_crowds AS (
    SELECT
        lifted.estimate,
        {% for power in [2, 4] %}
            fsum(
                ((crowd.group_number = lifted.group_number)::INTEGER * crowd.own - lifted.lift * crowd.a) ** {{ power }}
                * (crowd.times ** (1 - {{ power }}) - 1)
            ) AS psi{{ power }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM _rfair_paired_terms AS crowd
    INNER JOIN _rfair_paired_lifts AS lifted USING (family)
    WHERE crowd.times > 1
    GROUP BY lifted.estimate
)

SELECT
    estimate,
    by_item.psi2 AS item2,
    by_item.psi4 AS item4,
    by_reviewer.psi2 + coalesce(parted.psi2, 0) AS reviewer2,
    by_reviewer.psi4 + coalesce(parted.psi4, 0) AS reviewer4,
    by_unit.psi2 + coalesce(parted.psi2, 0) AS unit2,
    by_reviewer.a2 - by_unit.a2 AS pairs_a
FROM _rfair_paired_sums('_rfair_paired_item_terms', '_rfair_defined_differences') AS by_item
LEFT JOIN _rfair_paired_sums('_rfair_paired_reviewer_terms', '_rfair_defined_differences') AS by_reviewer
    USING (estimate)
LEFT JOIN _rfair_paired_sums('_rfair_paired_terms', '_rfair_defined_differences') AS by_unit USING (estimate)
LEFT JOIN _rfair_parted_crowds AS parted USING (estimate);
