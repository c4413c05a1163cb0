-- A query for one row on the column _rfair_recorded of _rfair_described: whether it can be positions, as
-- whole numbers that are unique in each list (is_recorded); the `shift` that makes them start at 1; and
-- whether the list of `item` has gaps beyond those that its copies leave (has_gaps).
-- `settled` names a table of such rows, each for a part of the lists, to read instead.
CREATE OR REPLACE MACRO _rfair_recorded_sql(settled) AS
$$SELECT *, is_unique AND lowest >= 0 AS is_recorded, (lowest = 0)::INTEGER AS shift, spare + shift > 0 AS has_gaps
FROM (
    SELECT arg_max(item, (spare, item)) AS item, min(lowest) AS lowest, max(spare) AS spare,
        bool_and(is_unique) AS is_unique
    FROM $$ || coalesce(settled, $$(
        SELECT _rfair_item::VARCHAR AS item, min(_rfair_recorded) AS lowest,
            max(_rfair_recorded) - sum(1 + _rfair_copies) AS spare,
            count(DISTINCT _rfair_recorded) FILTER (_rfair_recorded % 1 = 0) = count(*) AS is_unique
        FROM _rfair_described GROUP BY _rfair_item, _rfair_snapshot
    )$$) || ')';
