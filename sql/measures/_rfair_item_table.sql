-- The public columns and rows of _rfair_item_rows.
CREATE OR REPLACE MACRO _rfair_item_table(item_rows) AS TABLE
SELECT
    group_by,
    item_id,
    group_name,
    reviews,
    exp_avg,
    exp_ratio,
    treat_ratio,
    wre
FROM query_table(item_rows)
WHERE reviews > 0
ORDER BY group_by, item_id, group_name;
