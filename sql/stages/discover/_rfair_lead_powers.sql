-- Stands in for `reviewer_power_sums`. Of a lead's rest, the tests need only that it completes the family's sums.
-- Stage: overall
{% set totals = {
    'a2': 'all_a ** 2', 'a3': 'all_a * all_a * all_a', 'a4': 'all_a ** 4',
    'reviews2': 'all_reviews ** 2', 'shares2': 'all_shares ** 2',
} %}
CREATE OR REPLACE MACRO _rfair_lead_powers(lead_member_powers, lead_estimates, author_terms, lifts) AS TABLE
WITH _rfair_every_author AS (
    SELECT
        {% for name, term in totals.items() %}
            fsum({{ term }}) AS {{ name }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM query_table(author_terms)
)

SELECT * FROM query_table(lead_member_powers)
UNION ALL BY NAME
SELECT
    {% for name in totals %}
        whole.{{ name }} - members.{{ name }} AS {{ name }},
    {% endfor %}
    rest.estimate
FROM query_table(lead_member_powers) AS members
INNER JOIN query_table(lead_estimates) AS own USING (estimate)
INNER JOIN query_table(lifts) AS rest ON own.family = rest.family AND NOT rest.is_subject
CROSS JOIN _rfair_every_author AS whole;
