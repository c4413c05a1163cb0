-- The reviews that have a value, as y with their attention x. One without keeps its position.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_valued(exposed_reviews) AS TABLE
SELECT
    item_id,
    snapshot,
    reviewer,
    position,
    tie_first,
    review_time,
    exposure AS x,
    value::DOUBLE AS y
FROM query_table(exposed_reviews)
WHERE
    group_by = (SELECT min(any_rows.group_by) FROM query_table(exposed_reviews) AS any_rows)
    AND CASE
        WHEN NOT isfinite(y)
            THEN error(concat(
                'value is ', y, ' in item ', item_id, '. Use NULL where it is undefined, as in a / nullif(b, 0).'
            ))
        ELSE y IS NOT NULL
    END;
