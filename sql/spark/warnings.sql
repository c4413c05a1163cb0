-- The rows of _rfair_warnings over all lists, as sentences, from the tables of totals.sql.
{% import 'problems.jinja' as problems %}
WITH _rfair_size AS (
    SELECT count AS reviews FROM totals
    WHERE problem = 'reviews'
),

_rfair_lookalikes AS (
    SELECT
        group_by,
        list(group_name ORDER BY group_name) AS spellings
    FROM labels
    GROUP BY group_by, lower(group_name)
    HAVING count(*) > 1
),

_rfair_flagged AS (
    SELECT * FROM totals
    WHERE CASE problem
        WHEN 'tied order' THEN count > 0.1 * (SELECT reviews FROM _rfair_size)
        ELSE problem NOT IN ('reviews', 'label')
    END
    UNION ALL
    SELECT
        'labels differ only in case' AS problem,
        sum(len(spellings))::BIGINT AS count,
        min(array_to_string(spellings, ' and ') || ' in ' || group_by) AS example
    FROM _rfair_lookalikes
    HAVING count(*) > 0
)

SELECT format(
    '{}{}: {:,}, such as {}. {}', upper(problem[1]), problem[2:], count, example,
    {{ problems.advice_for('problem', problems.warnings) }}
) AS message
FROM _rfair_flagged
ORDER BY problem
