-- The attention that each reviewer `got` and is `due`, whatever the grouping.
-- `context` numbers the pairs of a slice and a query. Only Python runs this: its ranking has the
-- `item` of `item_numbers`, which is a faster key than the id.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_reviewer_totals(exposed_ranking, weights, item_numbers, has_snapshots) AS TABLE
WITH _rfair_contexts AS (
    SELECT
        item,
        snapshot,
        weight,
        due,
        dense_rank() OVER (ORDER BY slice, query)::INTEGER AS context
    FROM query_table(weights)
    INNER JOIN query_table(item_numbers) USING (item_id)
)

SELECT
    lists.context,
    reviews.reviewer,
    sum(lists.weight * reviews.exposure) AS got,
    sum(lists.due) AS due,
    count(*)::DOUBLE AS reviews
FROM query_table(exposed_ranking) AS reviews
INNER JOIN _rfair_contexts AS lists
    -- On one small integer, the join is a look-up in an array.
    ON reviews.item = lists.item AND (NOT has_snapshots OR reviews.snapshot = lists.snapshot)
GROUP BY lists.context, reviews.reviewer;
