-- The rows of _rfair_warnings over all lists, as sentences, from the tables of totals.sql.
{% import 'problems.jinja' as problems %}
WITH _rfair_size AS (
    SELECT count AS reviews FROM totals
    WHERE problem = 'reviews'
),

_rfair_flagged AS (
    SELECT * FROM totals
    WHERE CASE problem
        WHEN 'tied order' THEN count > {{ problems.large_share_of_ties }} * (SELECT reviews FROM _rfair_size)
        ELSE problem NOT IN ('reviews', 'label')
    END
    UNION ALL
    {{ problems.lookalikes('labels') }}
)

SELECT format(
    '{}{}: {:,}, such as {}. {}', upper(problem[1]), problem[2:], count, example,
    {{ problems.advice_for('problem', problems.warnings) }}
) AS message
FROM _rfair_flagged
ORDER BY problem
