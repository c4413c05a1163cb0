-- Counts the reviews, and those with each oddity: problem, count, example.
-- `placed` carries the columns of _rfair_check_columns. No example names a reviewer.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_oddities(placed) AS TABLE
{% for problem, condition in [
    ('unknown reviewer', 'unmatched'), ('NULL utility', 'utility IS NULL'), ('tied order', 'tie < position')
] %}
    SELECT
        '{{ problem }}' AS problem,
        count(*) AS count,
        'in item ' || min(item_id) AS example
    FROM query_table(placed)
    WHERE {{ condition }}
    UNION ALL
{% endfor %}
SELECT
    'repeated review' AS problem,
    count(*) - count(DISTINCT authorship) AS count,
    'in item ' || min(item_id) AS example
FROM query_table(placed)
WHERE authorship IN (
    SELECT every_row.authorship FROM query_table(placed) AS every_row
    WHERE every_row.authorship IS NOT NULL
    GROUP BY ALL
    HAVING count(*) > 1
)
UNION ALL
SELECT
    'reviews' AS problem,
    count(*) AS count,
    NULL AS example
FROM query_table(placed);
