-- Each group's sums over its reviewers, as clusters.jinja explains.
-- Stage: by reviewer
{% set terms = ['a', 'reviews', 'shares'] %}
CREATE OR REPLACE MACRO _rfair_reviewer_power_sums(reviewer_terms, lifts) AS TABLE
WITH _rfair_reviewers AS MATERIALIZED (
    SELECT
        family,
        reviewer,
        CASE WHEN min(estimate) = max(estimate) THEN min(estimate) END AS only_estimate,
        sum(own) AS own,
        {% for term in terms %}
            sum({{ term }}) AS all_{{ term }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM query_table(reviewer_terms)
    GROUP BY family, reviewer
),

-- Only reviewers with reviews in several groups need a second pass, and mostly there are none.
_rfair_members AS (
    SELECT
        only_estimate AS estimate,
        1 AS times,
        own,
        all_{{ terms | join(', all_') }},
        {% for term in terms %}
            all_{{ term }} AS {{ term }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM _rfair_reviewers
    WHERE only_estimate IS NOT NULL
    UNION ALL
    SELECT
        parts.estimate,
        1 AS times,
        sum(parts.own) AS own,
        {% for term in terms %}
            min(mixed.all_{{ term }}) AS all_{{ term }},
        {% endfor %}
        {% for term in terms %}
            sum(parts.{{ term }}) AS {{ term }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM query_table(reviewer_terms) AS parts
    INNER JOIN _rfair_reviewers AS mixed USING (family, reviewer)
    WHERE mixed.only_estimate IS NULL
    GROUP BY parts.estimate, reviewer
)

SELECT * FROM _rfair_member_powers('_rfair_members', lifts);
