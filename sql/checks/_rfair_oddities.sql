-- Counts the reviews, and those with each oddity: problem, count, example.
-- `placed` carries the columns of _rfair_check_columns. No example names a reviewer.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_oddities(placed) AS TABLE
{% for problem, condition in [('unknown reviewer', 'unmatched'), ('NULL utility', 'utility IS NULL')] %}
    SELECT
        '{{ problem }}' AS problem,
        count(*) AS count,
        'in item ' || min(item_id) AS example
    FROM query_table(placed)
    WHERE {{ condition }}
    UNION ALL
{% endfor %}
{% for problem, key in [('repeated review', 'authorship'), ('tied order', 'order_key')] %}
    SELECT
        '{{ problem }}' AS problem,
        count(*) - count(DISTINCT {{ key }}) AS count,
        'in item ' || min(item_id) AS example
    FROM query_table(placed)
    WHERE {{ key }} IN (
        SELECT every_row.{{ key }} FROM query_table(placed) AS every_row
        WHERE every_row.{{ key }} IS NOT NULL
        GROUP BY ALL
        HAVING count(*) > 1
    )
    UNION ALL
{% endfor %}
SELECT
    'reviews' AS problem,
    count(*) AS count,
    NULL AS example
FROM query_table(placed);
