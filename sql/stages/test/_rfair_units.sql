-- A unit is all that a reviewer wrote of one item. Most are one review. These are the others, with a
-- row for each group in them: its sums, and its `share` of the unit.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_units(
    grouped_reviews, positions, tied, traffic, attention, top_k, cuts_observed, cells, repeats
) AS TABLE
WITH _rfair_repeated_rows AS MATERIALIZED (
    SELECT * FROM query_table(grouped_reviews)
    SEMI JOIN query_table(repeats) USING (item_id, reviewer)
    -- This filter is far cheaper than the join, and leaves it few rows.
    WHERE reviewer IN (SELECT repeated.reviewer FROM query_table(repeats) AS repeated)
),

_rfair_repeated AS NOT MATERIALIZED (
    SELECT
        group_by,
        item_id,
        snapshot,
        group_name,
        reviewer,
        exposure
    FROM _rfair_exposed_ranking('_rfair_repeated_rows', positions, tied, traffic, attention, top_k, cuts_observed)
)

SELECT
    family,
    estimate,
    item_id,
    reviewer,
    count(*) AS reviews,
    count(*) / sum(count(*)) OVER one_unit AS share,
    sum(sum(a)) OVER one_unit AS all_a,
    -- What taking the unit whole adds to the sums of own·own, own·a and a·a over single reviews.
    sum(own) ** 2 - sum(own * own) AS own_own,
    sum(own) * all_a - sum(own * a) AS own_a,
    sum(a) * all_a - sum(a * a) AS a_a
FROM _rfair_weighted_reviews('_rfair_repeated', cells)
GROUP BY family, estimate, item_id, reviewer
WINDOW one_unit AS (PARTITION BY family, item_id, reviewer);
