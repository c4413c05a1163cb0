-- The rows of _rfair_reviewer_power_sums, where `reviewer_groupings` read the reviewers alone. One pass
-- over the reviews then serves them all. The last two arguments are those of _rfair_by_reviewer_sql.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_shared_reviewer_powers(
    reviewer_totals, other_reviewer_powers, lifts, units, group_names,
    reviewer_groupings, reviewers_sql, reviewer_groups
) AS TABLE
WITH _rfair_labelled_totals AS NOT MATERIALIZED (
    SELECT * FROM query(_rfair_by_reviewer_sql(reviewer_totals, reviewers_sql, reviewer_groups))
),

_rfair_estimates AS (
    SELECT
        group_by,
        group_name,
        estimate,
        exposure_lift,
        dense_rank() OVER (PARTITION BY group_by ORDER BY slice, query)::INTEGER AS context
    FROM query_table(lifts)
),

_rfair_copies AS (
    SELECT
        estimate,
        reviewer,
        sum(reviews - share) AS copies
    FROM query_table(units)
    GROUP BY estimate, reviewer
),

_rfair_members AS (
    SELECT
        estimate,
        1 AS times,
        totals.got - lifted.exposure_lift * totals.due AS own,
        totals.got - totals.due AS a,
        totals.reviews,
        totals.reviews - coalesce(repeated.copies, 0) AS shares,
        a AS all_a,
        totals.reviews AS all_reviews,
        shares AS all_shares
    FROM _rfair_grouped_reviews('_rfair_labelled_totals', group_names, NULL, reviewer_groupings) AS totals
    INNER JOIN _rfair_estimates AS lifted USING (group_by, context, group_name)
    LEFT JOIN _rfair_copies AS repeated USING (estimate, reviewer)
)

SELECT * FROM _rfair_member_powers('_rfair_members', lifts)
UNION ALL
SELECT * FROM query_table(other_reviewer_powers);
