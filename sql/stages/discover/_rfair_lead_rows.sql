-- Stands in for `counted_rows`, with each lead as a grouping. Only members are summed: the rest is what they leave.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_lead_rows(combined_reviews, lead_members, leads, numbered_lists) AS TABLE
WITH _rfair_member_sums AS (
    SELECT
        members.lead,
        reviews.list,
        count(*) AS k,
        sum(reviews.x) AS o,
        sum(reviews.x * reviews.x) AS oo
    FROM query_table(combined_reviews) AS reviews
    INNER JOIN query_table(lead_members) AS members USING (combination)
    GROUP BY members.lead, reviews.list
),

_rfair_both_parts AS (
    SELECT
        lists.slice,
        lead::VARCHAR AS group_by,
        lists.item_id,
        lists.snapshot,
        unnest([TRUE, FALSE]) AS is_subject,
        unnest([own.k, lists.n - coalesce(own.k, 0)]) AS written,
        unnest([own.o, lists.t - coalesce(own.o, 0)]) AS exposure,
        unnest([own.oo, lists.n * lists.mu2 + lists.t * lists.mean - coalesce(own.oo, 0)]) AS exposure_squared
    FROM query_table(numbered_lists) AS lists
    CROSS JOIN query_table(leads)
    LEFT JOIN _rfair_member_sums AS own USING (lead, list)
)

SELECT
    *,
    is_subject::VARCHAR AS group_name,
    {% for measure in fragments.measures %}
        NULL::DOUBLE AS {{ measure }},
    {% endfor %}
    0 AS reviews,
    0 AS reading,
    0 AS hidden
FROM _rfair_both_parts
WHERE written > 0;
