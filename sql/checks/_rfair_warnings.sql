-- What is kept, yet may bear on the result: problem, severity, count, example, advice.
-- Stage: overall
{% import 'checks/problems.jinja' as problems %}
{# From 33, ASCII's letters, digits and marks; from 65281, their full-width forms. #}
{% macro characters(first) -%}
    {{ ('%c' * 94) | format(*range(first, first + 94)) | literal }}
{%- endmacro %}
CREATE OR REPLACE MACRO _rfair_warnings(quality_counts, group_names, has_utility) AS TABLE
WITH _rfair_lookalikes AS (
    SELECT
        group_by,
        list_sort(list(DISTINCT group_name)) AS spellings
    FROM query_table(group_names)
    GROUP BY group_by, regexp_replace(
        lower(translate(nfc_normalize(group_name), {{ characters(65281) }}, {{ characters(33) }})),
        '[\x{200B}\x{FEFF}]|^[\s\xA0]+|[\s\xA0.]+$', '', 'g'
    )
    HAVING len(spellings) > 1
),

_rfair_flagged AS (
    SELECT
        problem,
        sum(count)::BIGINT AS count,
        min(example) AS example
    FROM query_table(quality_counts)
    GROUP BY problem
    UNION ALL
    SELECT
        'labels differ only in case' AS problem,
        sum(len(spellings))::BIGINT AS count,
        min(array_to_string(spellings, ' and ') || ' in ' || group_by) AS example
    FROM _rfair_lookalikes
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
