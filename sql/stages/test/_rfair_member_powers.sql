-- Sums powers over `members`, which has a row for each reviewer of each estimate: own, a, reviews and
-- shares within the group, and the last three over all of the reviewer's groups, as all_a and so on.
{% import 'stages/test/clusters.jinja' as clusters %}
CREATE OR REPLACE MACRO _rfair_member_powers(members, lifts) AS TABLE
SELECT
    estimate,
    {{ clusters.power_sums('lifted.exposure_share') }},
    sum(a * all_a * all_a) AS a3,
    fsum(a * a) AS own_a2,
    sum(member.reviews * member.reviews) AS own_reviews2,
    sum(member.reviews * all_reviews) AS reviews2,
    sum(shares * shares) AS own_shares2,
    sum(shares * all_shares) AS shares2
FROM query_table(members) AS member
INNER JOIN query_table(lifts) AS lifted USING (estimate)
GROUP BY estimate;
