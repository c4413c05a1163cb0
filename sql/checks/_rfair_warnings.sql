-- What is kept, yet may bear on the result: problem, severity, count, example, advice.
-- `input_rows` has the columns of _rfair_check_columns. No example names a reviewer.
{% import 'problems.jinja' as problems %}
CREATE OR REPLACE MACRO _rfair_warnings(input_rows, groupings, has_utility) AS TABLE
WITH _rfair_flagged AS (
    {% for problem, condition in [('unknown reviewer', 'unmatched'), ('NULL utility', 'utility IS NULL')] %}
        SELECT
            '{{ problem }}' AS problem,
            count(*) AS count,
            'in item ' || min(item_id) AS example
        FROM query_table(input_rows)
        WHERE {{ condition }}
        UNION ALL
    {% endfor %}
    {% for problem, key in [('repeated review', 'authorship'), ('tied order', 'order_key')] %}
        SELECT
            '{{ problem }}' AS problem,
            count(*) - count(DISTINCT {{ key }}) AS count,
            'in item ' || min(item_id) AS example
        FROM query_table(input_rows)
        WHERE {{ key }} IN (
            SELECT every_row.{{ key }} FROM query_table(input_rows) AS every_row
            WHERE every_row.{{ key }} IS NOT NULL
            GROUP BY ALL
            HAVING count(*) > 1
        )
        UNION ALL
    {% endfor %}
    {{ problems.lookalikes('_rfair_group_names(input_rows, groupings)') }}
),

_rfair_size AS (
    SELECT count(*) AS reviews FROM query_table(input_rows)
)

SELECT
    flagged.problem,
    'warning' AS severity,
    flagged.count,
    flagged.example,
    {{ problems.advice_for('flagged.problem', problems.warnings) }} AS advice
FROM _rfair_flagged AS flagged
CROSS JOIN _rfair_size AS size
WHERE CASE flagged.problem
    WHEN 'tied order' THEN flagged.count > {{ problems.large_share_of_ties }} * size.reviews
    WHEN 'NULL utility' THEN flagged.count > 0 AND (flagged.count < size.reviews OR has_utility)
    ELSE flagged.count > 0
END;
