-- What is kept, yet may bear on the result: problem, severity, count, example, advice.
-- Stage: overall
{% import 'checks/problems.jinja' as problems %}
CREATE OR REPLACE MACRO _rfair_warnings(quality_counts, has_utility) AS TABLE
WITH _rfair_flagged AS (
    SELECT
        problem,
        sum(count)::BIGINT AS count,
        min(example) AS example
    FROM query_table(quality_counts)
    GROUP BY problem
)

SELECT
    flagged.problem,
    'warning' AS severity,
    flagged.count,
    flagged.example,
    {{ problems.advice_for('flagged.problem', problems.warnings) }} AS advice
FROM _rfair_flagged AS flagged
INNER JOIN _rfair_flagged AS reviews ON reviews.problem = 'reviews' AND flagged.problem != 'reviews'
WHERE CASE flagged.problem
    WHEN 'NULL utility' THEN flagged.count > 0 AND (flagged.count < reviews.count OR has_utility)
    ELSE flagged.count > 0
END;
