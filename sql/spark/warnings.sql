-- The rows of _rfair_warnings over all lists, as sentences, from the tables of totals.sql.
{% import 'problems.jinja' as problems %}
SELECT format(
    '{}{}: {:,}, such as {}. {}', upper(problem[1]), problem[2:], count, example,
    {{ problems.advice_for('problem', problems.warnings) }}
) AS message
FROM (
    SELECT problem, count, example FROM totals
    WHERE CASE problem
        WHEN 'tied order' THEN count > 0.1 * (SELECT count FROM totals WHERE problem = 'reviews')
        ELSE problem NOT IN ('reviews', 'label')
    END
    UNION ALL
    SELECT
        'labels differ only in case', sum(len(spellings))::BIGINT,
        min(array_to_string(spellings, ' and ') || ' in ' || group_by)
    FROM (
        SELECT group_by, list(group_name ORDER BY group_name) AS spellings FROM labels
        GROUP BY group_by, lower(group_name)
        HAVING count(*) > 1
    )
    HAVING count(*) > 0
)
ORDER BY problem
