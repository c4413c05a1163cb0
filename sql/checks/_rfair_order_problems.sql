-- What is wrong with the keys of order_by, over all reviews: problem, severity, count, example, advice.
-- Stage: overall
{% import 'checks/problems.jinja' as problems %}
CREATE OR REPLACE MACRO _rfair_order_problems(order_keys) AS TABLE
WITH _rfair_key_totals AS (
    SELECT
        key,
        place,
        sum(reviews) > 1 AND sum(empty) = sum(reviews) AS is_void,
        sum(empty)::BIGINT AS empty,
        min(empty_example) AS empty_example,
        sum(nan)::BIGINT AS nan,
        min(nan_example) AS nan_example
    FROM query_table(order_keys)
    GROUP BY key, place
)

SELECT
    'NaN order key' AS problem,
    'error' AS severity,
    nan AS count,
    concat(key, ' is NaN ', nan_example) AS example,
    concat('{{ problems.nan_advice }} To rank such rows last, order by nullif(', key, ', ''NaN'').') AS advice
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
    'warning' AS severity,
    empty AS count,
    empty_example AS example,
    format(
        '{:,} {} no {}, and {} {}. If one group lacks it more often than the others, that alone moves its lift.',
        empty, CASE WHEN empty = 1 THEN 'review has' ELSE 'reviews have' END, key,
        CASE WHEN empty = 1 THEN 'stands' ELSE 'stand' END, place
    ) AS advice
FROM _rfair_key_totals
WHERE empty > 0 AND NOT is_void;
