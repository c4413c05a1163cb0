-- The groups that each grouping has: group_by, group_name.
CREATE OR REPLACE MACRO _rfair_group_names(input_rows, groupings) AS TABLE
WITH _rfair_label_combinations AS MATERIALIZED (
    SELECT DISTINCT COLUMNS('^group_\d+$') FROM query_table(input_rows)
),

_rfair_label_rows AS (
    SELECT
        *,
        0 AS position
    FROM _rfair_label_combinations
)

SELECT DISTINCT
    group_by,
    group_name
FROM _rfair_by_grouping('_rfair_label_rows', groupings);
