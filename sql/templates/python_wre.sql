-- The twin of _rfair_wre that hands each list to the Python UDF. It lasts for one connection.
CREATE OR REPLACE TEMP MACRO _rfair_python_wre(scored) AS TABLE
SELECT
    group_by,
    item_id,
    snapshot,
    unnest(rfair_wre_udf(list(exposure), list(utility), list(group_name)), recursive := TRUE) -- noqa: AL03
FROM query_table(scored)
GROUP BY group_by, item_id, snapshot;
