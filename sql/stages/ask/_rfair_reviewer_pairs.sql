-- For each comparison, the sums of 1 and of h·h over the pairs of a reviewer's units, as _rfair_clustered takes them.
-- A unit is one reviewer's reviews of one item, on both sides. Its h is its share of members less a centre: the
-- baseline's s, moved towards the slice's by the unit's share of `later` reviews. So only members need a row per group.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_reviewer_pairs(like_reviews, family_pairs, differences, compared_sides) AS TABLE
WITH _rfair_paired_reviews AS NOT MATERIALIZED (
    SELECT * FROM query_table(like_reviews)
    INNER JOIN query_table(family_pairs) USING (family)
),

-- `others` are the reviewer's other units.
_rfair_paired_units AS MATERIALIZED (
    SELECT
        pair,
        reviewer,
        item_id,
        sum(n) AS size,
        sum(CASE WHEN family = pair THEN n ELSE 0 END) / size AS later,
        count(*) OVER one_reviewer - 1 AS others,
        sum(later) OVER one_reviewer - later AS others_later
    FROM _rfair_paired_reviews
    GROUP BY pair, reviewer, item_id
    WINDOW one_reviewer AS (PARTITION BY pair, reviewer)
    QUALIFY others > 0
),

_rfair_unit_pairs AS (
    SELECT
        pair,
        sum(others) AS pairs,
        fsum(later * others) AS later_any,
        fsum(later * others_later) AS later_later
    FROM _rfair_paired_units
    GROUP BY pair
),

_rfair_group_halves AS (
    SELECT
        estimate,
        family AS pair,
        unnest([estimate, baseline_estimate]) AS own_estimate
    FROM query_table(differences)
),

_rfair_member_units AS (
    SELECT
        halves.estimate,
        reviewer,
        sum(reviews.n / units.size) AS share,
        max(units.others) AS others,
        max(units.others_later) AS others_later
    FROM _rfair_paired_reviews AS reviews
    INNER JOIN _rfair_paired_units AS units USING (pair, reviewer, item_id)
    INNER JOIN _rfair_group_halves AS halves USING (pair, own_estimate)
    GROUP BY halves.estimate, reviewer, item_id
),

_rfair_member_pairs AS (
    SELECT
        estimate,
        fsum(COLUMNS('^member_'))
    FROM (
        SELECT
            estimate,
            sum(share) ** 2 - sum(share * share) AS member_member,
            sum(share * others) AS member_any,
            sum(share * others_later) AS member_later
        FROM _rfair_member_units
        GROUP BY estimate, reviewer
    )
    GROUP BY estimate
),

_rfair_centres AS (
    SELECT
        comparison,
        max(s) FILTER (sign < 0) AS base,
        sum(sign * s) AS step
    FROM query_table(compared_sides)
    GROUP BY comparison
)

SELECT
    centres.comparison AS estimate,
    units.pairs,
    coalesce(members.member_member - 2 * (centres.base * members.member_any + centres.step * members.member_later), 0)
    + centres.base ** 2 * units.pairs + 2 * centres.base * centres.step * units.later_any
    + centres.step ** 2 * units.later_later AS pairs_h
FROM _rfair_centres AS centres
INNER JOIN query_table(differences) AS compared ON abs(centres.comparison) = compared.estimate
INNER JOIN _rfair_unit_pairs AS units ON compared.family = units.pair
LEFT JOIN _rfair_member_pairs AS members ON compared.estimate = members.estimate;
