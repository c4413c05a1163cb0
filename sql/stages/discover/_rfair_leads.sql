-- The subgroups that get the full tests, each with a number, `lead`. A subgroup's score is how far its attention is
-- from what the lift of any wider one would give it, so that a combination must add something to its parts.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_leads(subgroups, wider_subgroups, max_results) AS TABLE
WITH _rfair_scores AS (
    SELECT
        own.subgroup,
        own.k,
        round(min({{ fragments.ratio_or_0(
            'abs(own.o - whole.o / whole.e * own.e)', 'sqrt(own.v * (1 - own.k / whole.k))'
        ) }}), 6) AS score
    FROM query_table(wider_subgroups) AS nested
    INNER JOIN query_table(subgroups) AS own ON nested.subgroup = own.subgroup
    INNER JOIN query_table(subgroups) AS whole ON nested.wider = whole.subgroup
    GROUP BY own.subgroup, own.k
)

SELECT
    subgroup,
    row_number() OVER (ORDER BY score DESC, k ASC, subgroup ASC)::INTEGER AS lead,
    count(*) OVER () AS searched
FROM _rfair_scores
QUALIFY
    {{ fragments.unless('(max_results >= 1) IS NOT TRUE', "'max_results must be 1 or more.'") }}
    AND lead <= max_results AND score > 0 AND (len(subgroup) = 1 OR score >= 3);
