-- For each comparison, the sums of 1 and of h·h over the pairs of a reviewer's units, as _rfair_clustered takes them.
-- A unit is one reviewer's reviews of one item, on both sides. Its h is its share of members less a centre: the
-- baseline's s, moved towards the slice's by the unit's share of `later` reviews. So only members need a row per group.
-- A slice's sums are the baseline's, plus those of its own reviewers on both sides, less theirs in the baseline alone.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_reviewer_pairs(like_reviews, sides, differences, compared_sides) AS TABLE
WITH _rfair_own_reviews AS MATERIALIZED (
    SELECT
        lifted.family,
        nullif(lifted.baseline_family, lifted.family) AS baseline_family,
        lifted.group_number,
        reviews.reviewer,
        reviews.item_id,
        reviews.n,
        CASE WHEN lifted.is_baseline THEN 0 ELSE reviews.n END AS later
    FROM query_table(like_reviews) AS reviews
    LEFT JOIN query_table(sides) AS lifted ON reviews.own_estimate = lifted.estimate
),

_rfair_authors AS (
    SELECT DISTINCT
        family,
        baseline_family,
        reviewer
    FROM _rfair_own_reviews
),

_rfair_paired_reviews AS MATERIALIZED (
    SELECT
        *,
        1 AS times
    FROM _rfair_own_reviews
    UNION ALL
    SELECT
        earlier.* REPLACE (authors.family AS family),
        unnest([1, -1]) AS times
    FROM _rfair_authors AS authors
    INNER JOIN _rfair_own_reviews AS earlier
        ON authors.baseline_family = earlier.family AND authors.reviewer = earlier.reviewer
),

-- `others` are the reviewer's other units.
_rfair_paired_units AS MATERIALIZED (
    SELECT
        family,
        times,
        reviewer,
        item_id,
        sum(n) AS size,
        sum(later) / size AS later_share,
        count(*) OVER one_reviewer - 1 AS others,
        sum(later_share) OVER one_reviewer - later_share AS others_later
    FROM _rfair_paired_reviews
    GROUP BY family, times, reviewer, item_id
    WINDOW one_reviewer AS (PARTITION BY family, times, reviewer)
    QUALIFY others > 0
),

_rfair_unit_pairs AS MATERIALIZED (
    SELECT
        family,
        sum(times * others) AS pairs,
        fsum(later_share * others) AS later_any,
        fsum(later_share * others_later) AS later_later
    FROM _rfair_paired_units
    GROUP BY family
),

_rfair_member_units AS (
    SELECT
        family,
        times,
        reviews.group_number,
        reviewer,
        sum(reviews.n / units.size) AS share,
        max(units.others) AS others,
        max(units.others_later) AS others_later
    FROM _rfair_paired_reviews AS reviews
    INNER JOIN _rfair_paired_units AS units USING (family, times, reviewer, item_id)
    GROUP BY family, times, reviews.group_number, reviewer, item_id
),

_rfair_member_pairs AS MATERIALIZED (
    SELECT
        family,
        group_number,
        fsum(times * COLUMNS('^member_'))
    FROM (
        SELECT
            family,
            times,
            group_number,
            sum(share) ** 2 - sum(share * share) AS member_member,
            sum(share * others) AS member_any,
            sum(share * others_later) AS member_later
        FROM _rfair_member_units
        GROUP BY family, times, group_number, reviewer
    )
    GROUP BY family, group_number
),

_rfair_centres AS (
    SELECT
        half.comparison,
        compared.group_number,
        unnest([compared.family, compared.baseline_family]) AS family,
        max(half.s) FILTER (half.sign < 0) AS base,
        sum(half.sign * half.s) AS step
    FROM query_table(compared_sides) AS half
    INNER JOIN query_table(differences) AS compared ON abs(half.comparison) = compared.estimate
    GROUP BY half.comparison, compared.group_number, compared.family, compared.baseline_family
)

SELECT
    comparison AS estimate,
    sum(units.pairs) AS pairs,
    fsum(
        coalesce(member_member - 2 * (base * member_any + step * member_later), 0)
        + base * base * units.pairs + 2 * base * step * later_any + step * step * later_later
    ) AS pairs_h
FROM _rfair_centres
INNER JOIN _rfair_unit_pairs AS units USING (family)
LEFT JOIN _rfair_member_pairs USING (family, group_number)
GROUP BY comparison;
