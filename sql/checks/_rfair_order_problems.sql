-- What is wrong with the keys of order_by, over all reviews: problem, severity, count, example, advice.
-- Stage: overall
{% import 'checks/problems.jinja' as problems %}
CREATE OR REPLACE MACRO _rfair_order_problems(order_keys) AS TABLE
WITH _rfair_key_totals AS (
    SELECT
        key,
        is_placed,
        sum(reviews) > 1 AND sum(empty) = sum(reviews) AS is_void,
        sum(empty)::BIGINT AS empty,
        min(empty_example) AS empty_example,
        sum(nan)::BIGINT AS nan,
        min(nan_example) AS nan_example
    FROM query_table(order_keys)
    GROUP BY key, is_placed
)

SELECT
    'NaN order key' AS problem,
    'error' AS severity,
    nan AS count,
    concat(key, ' is NaN ', nan_example) AS example,
    concat(
        '{{ problems.nan_advice }} To rank such rows last, end the key in NULLS LAST, and order by nullif(',
        key, ', ''NaN'').'
    ) AS advice
FROM _rfair_key_totals
WHERE nan > 0
UNION ALL
SELECT
    'NULL order key' AS problem,
    'error' AS severity,
    empty AS count,
    concat(key, ' is NULL or empty in every row') AS example,
    '{{ problems.void_advice }}' AS advice
FROM _rfair_key_totals
WHERE is_void
UNION ALL
SELECT
    'empty order key' AS problem,
    'error' AS severity,
    empty AS count,
    format(
        '{:,} {} no {}, such as one {}',
        empty, CASE WHEN empty = 1 THEN 'review has' ELSE 'reviews have' END, key, empty_example
    ) AS example,
    '{{ problems.empty_advice }}' AS advice
FROM _rfair_key_totals
WHERE empty > 0 AND NOT is_void AND NOT is_placed;
