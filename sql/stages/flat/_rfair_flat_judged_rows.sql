-- Each row with its ranking's scope and topic, a candidate_key, and the utility that it is judged
-- to have: 0 if it is not judged. A row without a candidate_id is a candidate of its own.
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_flat_judged_rows(ranked, rankings, judged, has_judgments) AS TABLE
-- The rows have passed so many checks that the planner would take them for the smallest table.
WITH _rfair_few_rankings AS (
    SELECT * FROM query_table(rankings)
    WHERE {{ fragments.seems_few('topic') }}
),

_rfair_few_grades AS (
    SELECT * FROM query_table(judged)
    WHERE {{ fragments.seems_few('hash(query_key)') }}
)

SELECT
    lists.scope,
    lists.topic,
    lists.slice,
    lists.is_counted,
    ranked_rows.* EXCLUDE (query_id, slice_by, utility),
    coalesce(
        {{ fragments.key_text('ranked_rows.candidate_id') }},
        concat(ranked_rows.ranking_id, chr(31), ranked_rows.position)
    ) AS candidate_key,
    CASE WHEN has_judgments THEN coalesce(grades.utility, 0) ELSE ranked_rows.utility END AS utility
FROM query_table(ranked) AS ranked_rows
INNER JOIN _rfair_few_rankings AS lists ON ranked_rows.ranking_id = lists.ranking_id
LEFT JOIN _rfair_few_grades AS grades
    ON
        has_judgments AND lists.query_key = grades.query_key
        AND {{ fragments.key_text('ranked_rows.candidate_id') }} = grades.candidate_key;
