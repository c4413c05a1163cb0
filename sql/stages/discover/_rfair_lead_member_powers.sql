-- The rows of _rfair_member_powers for the members of each lead.
-- Stage: by estimate
CREATE OR REPLACE MACRO _rfair_lead_member_powers(
    lead_estimates, combined_reviews, lead_members, numbered_lists, author_terms, units, lifts
) AS TABLE
WITH _rfair_chosen_combinations AS MATERIALIZED (
    SELECT * FROM query_table(lead_members)
    INNER JOIN query_table(lead_estimates) USING (lead)
),

_rfair_member_authors AS (
    SELECT
        members.estimate,
        reviews.reviewer,
        sum(reviews.x - members.exposure_lift * lists.mean) AS own,
        sum(reviews.x - lists.mean) AS a,
        count(*)::DOUBLE AS reviews
    FROM query_table(combined_reviews) AS reviews
    INNER JOIN _rfair_chosen_combinations AS members USING (combination)
    LEFT JOIN query_table(numbered_lists) AS lists USING (list)
    GROUP BY members.estimate, reviews.reviewer
),

_rfair_member_copies AS (
    SELECT
        estimate,
        reviewer,
        sum(reviews - share) AS copies
    FROM query_table(units)
    SEMI JOIN query_table(lead_estimates) USING (estimate)
    GROUP BY estimate, reviewer
),

_rfair_lead_authors AS (
    SELECT
        *,
        reviews - coalesce(copies, 0) AS shares,
        1 AS times
    FROM _rfair_member_authors
    INNER JOIN query_table(author_terms) USING (reviewer)
    LEFT JOIN _rfair_member_copies USING (estimate, reviewer)
)

SELECT * FROM _rfair_member_powers('_rfair_lead_authors', lifts);
