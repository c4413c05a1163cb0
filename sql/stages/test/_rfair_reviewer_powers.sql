-- Each group's sums over all reviewers: those of the reviews in hand, and of any that are hidden.
-- Stage: overall, inlined
{% import 'stages/totals/totals.jinja' as totals %}
CREATE OR REPLACE MACRO _rfair_reviewer_powers(reviewer_power_sums, hidden_power_sums, has_totals) AS TABLE
WITH _rfair_every_reviewer AS (
    SELECT
        estimate,
        sum(COLUMNS(* EXCLUDE (estimate)))
    FROM (
        SELECT * FROM query_table(reviewer_power_sums)
        UNION ALL BY NAME
        SELECT * FROM {{ totals.stage('hidden_power_sums') }}
    )
    GROUP BY estimate
)

SELECT * FROM {{ totals.either("'_rfair_every_reviewer'", 'reviewer_power_sums') }};
