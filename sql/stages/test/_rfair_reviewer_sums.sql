-- Each reviewer's sums in each group. A unit is all that a reviewer wrote of one item, and `share`
-- is the part of it that is in the group. The unit_ columns sum over units.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_reviewer_sums(weighed, repeats) AS TABLE
WITH _rfair_units AS (
    SELECT
        family,
        estimate,
        reviewer,
        1 AS reviews,
        own,
        a,
        a AS all_a,
        1 AS share
    FROM query_table(weighed)
    ANTI JOIN query_table(repeats) USING (item_id, reviewer)
    UNION ALL
    SELECT
        family,
        estimate,
        reviewer,
        count(*) AS reviews,
        sum(own) AS own,
        sum(a) AS a,
        sum(sum(a)) OVER one_unit AS all_a,
        count(*) / sum(count(*)) OVER one_unit AS share
    FROM query_table(weighed)
    SEMI JOIN query_table(repeats) USING (item_id, reviewer)
    GROUP BY family, estimate, item_id, reviewer
    WINDOW one_unit AS (PARTITION BY family, item_id, reviewer)
)

SELECT
    family,
    estimate,
    reviewer,
    sum(reviews::DOUBLE) AS reviews,
    sum(own) AS own,
    sum(a) AS a,
    sum(share) AS units,
    sum(share * share) AS unit_shares,
    sum(own * own) AS unit_own2,
    sum(own * all_a) AS unit_own_a,
    sum(a * all_a) AS unit_a2
FROM _rfair_units
GROUP BY family, estimate, reviewer;
