-- One row, is_valid = true, unless the labels are not those of one whole sample of these reviews: then it raises.
-- The chances tell. They must follow the reviews' worth, within a spreadsheet's rounding, and add up to the size.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_sample_check(label_rows, worths) AS TABLE
WITH _rfair_sampled AS MATERIALIZED (
    SELECT
        *,
        count(*) OVER (PARTITION BY group_by, review_key) AS copies,
        count(*) OVER (PARTITION BY group_by, sample_row) AS row_copies
    FROM query_table(label_rows)
    LEFT JOIN query_table(worths) USING (review_key)
),

_rfair_scale AS MATERIALIZED (
    SELECT coalesce(median(chance / worth) FILTER (chance < 1 AND worth > 0), 1e300) AS scale FROM _rfair_sampled
),

_rfair_expected_size AS (
    SELECT sum(least(1, worth * scale)) AS size
    FROM query_table(worths)
    CROSS JOIN _rfair_scale
)

SELECT
    CASE
        WHEN count(*) = 0 THEN error('The labels have no rows. Draw them with sample.')
        WHEN bool_or(copies > 1) THEN error(concat(
            'The labels hold the review_id ', min(review_key) FILTER (copies > 1),
            ' more than once. Keep one row of it.'
        ))
        WHEN bool_or(worth IS NULL) THEN error(concat(
            'The labels hold the review_id ', coalesce(min(review_key) FILTER (worth IS NULL), 'NULL'),
            ', which is unknown. The sample was drawn for other data or queries, or a spreadsheet changed its ids. ',
            'An .xlsx file keeps them.'
        ))
        WHEN
            bool_or(row_copies > 1 OR (sample_row BETWEEN 1 AND sample_size) IS NOT TRUE)
            OR min(sample_size) < max(sample_size)
            THEN error('sample_row and sample_size are not those of one sample. Leave them as they were drawn.')
        WHEN
            bool_or((abs(chance / least(1, worth * scale) - 1) < 0.01) IS NOT TRUE)
            OR abs(max(sample_size) - max(expected.size))
            > 6 * sqrt(max(expected.size) * (max(scale) < 1e300)::INTEGER) + 0.5
            THEN error(concat(
                'The sample was drawn for other data or another order: its column chance does not fit these reviews. ',
                'Give the order, depth, attention and queries that it was drawn with, and keep the digits of chance.'
            ))
        ELSE TRUE
    END AS is_valid
FROM _rfair_sampled
CROSS JOIN _rfair_scale
CROSS JOIN _rfair_expected_size AS expected;
