-- A query for what the column _rfair_recorded of `rows_sql` holds: whether it can be positions, as whole
-- numbers that are unique in each list (is_recorded); the `shift` that makes them start at 1; and the
-- item of a list that has gaps, beyond those that its copies leave (gappy_item).
CREATE OR REPLACE MACRO _rfair_recorded_sql(rows_sql) AS
$$SELECT bool_and(is_unique) AND min(lowest) >= 0 AS is_recorded, (min(lowest) = 0)::INTEGER AS shift,
    CASE WHEN min(lowest) = 0 THEN min(item) FILTER (spare >= 0) ELSE min(item) FILTER (spare > 0) END AS gappy_item
FROM (
    SELECT _rfair_item::VARCHAR AS item, min(_rfair_recorded) AS lowest,
        max(_rfair_recorded) - sum(1 + _rfair_copies) AS spare,
        count(DISTINCT _rfair_recorded) FILTER (_rfair_recorded % 1 = 0) = count(*) AS is_unique
    FROM ($$ || rows_sql || ') GROUP BY _rfair_item, _rfair_snapshot)';
