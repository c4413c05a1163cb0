-- The group that each spelling stands for: group_by, spelling, group_name.
-- A group is named by its commonest spelling, then its shortest, then the first in byte order.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_group_names(spelling_sums) AS TABLE
WITH _rfair_folded_spellings AS (
    SELECT
        *,
        _rfair_folded(spelling) AS folded
    FROM query_table(spelling_sums)
)

SELECT
    group_by,
    spelling,
    CASE WHEN folded = 'unknown' THEN folded ELSE first_value(spelling) OVER one_group END AS group_name
FROM _rfair_folded_spellings
WINDOW one_group AS (PARTITION BY group_by, folded ORDER BY reviews DESC, strlen(spelling) ASC, encode(spelling) ASC);
