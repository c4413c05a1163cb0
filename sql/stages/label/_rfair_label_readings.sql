-- An `estimate` for each query, group and `reading` of the blanks. They may not be at random, so they are left out (0),
-- taken for members exactly where they get more than their due (1), and exactly where they do not (2).
-- Its test reads the n reviews of its query.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_label_readings(used_labels, weights) AS TABLE
WITH _rfair_labelled_groups AS (
    SELECT
        group_by,
        group_name,
        count(*) AS labelled,
        sum(count(group_name)) OVER one_grouping - count(*) AS others,
        bool_or(group_name IS NULL) OVER one_grouping AS has_blanks,
        count(group_name) OVER one_grouping = 2 AS is_mirrored
    FROM query_table(used_labels)
    GROUP BY group_by, group_name
    WINDOW one_grouping AS (PARTITION BY group_by)
    QUALIFY group_name IS NOT NULL
),

_rfair_each_query AS (
    SELECT
        query,
        sum(n) AS n
    FROM query_table(weights)
    GROUP BY query
)

SELECT
    *,
    least(labelled, others) AS reviews,
    row_number() OVER (ORDER BY group_by, query, group_name, reading)::INTEGER AS estimate
FROM _rfair_labelled_groups
CROSS JOIN _rfair_each_query
INNER JOIN range(3) AS readings (reading) ON readings.reading = 0 OR has_blanks;
