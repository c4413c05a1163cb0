-- Sums powers over `members`, which has a row for each reviewer of each estimate: own, a, reviews and
-- shares within the group, and the last three over all of the reviewer's groups, as all_a and so on.
-- A row stands for so many `times` that reviewer.
{% import 'stages/test/clusters.jinja' as clusters %}
CREATE OR REPLACE MACRO _rfair_member_powers(members, lifts) AS TABLE
SELECT
    estimate,
    {{ clusters.power_sums('lifted.exposure_share', 'times * ') }},
    sum(times * a * all_a * all_a) AS a3,
    fsum(times * a * a) AS own_a2,
    sum(times * member.reviews * member.reviews) AS own_reviews2,
    sum(times * member.reviews * all_reviews) AS reviews2,
    sum(times * shares * shares) AS own_shares2,
    sum(times * shares * all_shares) AS shares2
FROM query_table(members) AS member
INNER JOIN query_table(lifts) AS lifted USING (estimate)
GROUP BY estimate;
