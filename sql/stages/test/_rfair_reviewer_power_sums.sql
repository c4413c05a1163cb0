-- Each group's sums over its reviewers, as clusters.jinja explains.
-- Stage: by reviewer
{% import 'stages/test/clusters.jinja' as clusters %}
CREATE OR REPLACE MACRO _rfair_reviewer_power_sums(reviewer_sums, lifts) AS TABLE
WITH _rfair_members AS (
    SELECT
        *,
        sum(a) OVER one_reviewer AS all_a,
        sum(reviews) OVER one_reviewer AS all_reviews,
        sum(units) OVER one_reviewer AS all_units
    FROM query_table(reviewer_sums)
    WINDOW one_reviewer AS (PARTITION BY family, reviewer)
)

SELECT
    estimate,
    {{ clusters.power_sums('lifted.exposure_share') }},
    sum(a * all_a * all_a) AS a3,
    fsum(a * a) AS own_a2,
    sum(members.reviews * members.reviews) AS own_reviews2,
    sum(members.reviews * all_reviews) AS reviews2,
    sum(units * units) AS own_units2,
    sum(units * all_units) AS units2,
    sum(units) AS units,
    sum(unit_shares) AS unit_shares,
    fsum(unit_own2 - 2 * lifted.exposure_share * unit_own_a) AS unit_psi2,
    fsum(unit_a2) AS unit_a2
FROM _rfair_members AS members
INNER JOIN query_table(lifts) AS lifted USING (estimate)
GROUP BY estimate;
