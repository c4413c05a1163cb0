-- Each subgroup with each `wider` one that leaves some of its levels out, down to the empty one.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_wider_subgroups(subgroups) AS TABLE
SELECT
    narrow.subgroup,
    list_filter(
        narrow.subgroup, lambda level: (masks.kept >> (list_position(narrow.subgroup, level) - 1)) & 1 = 1
    ) AS wider
FROM query_table(subgroups) AS narrow
INNER JOIN range(7) AS masks (kept) ON masks.kept < 2 ** len(narrow.subgroup) - 1;
