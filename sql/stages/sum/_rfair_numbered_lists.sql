-- The rows of `lists`, with a number for each `list` and each `item`, and the `mean` attention of their reviews.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_numbered_lists(lists) AS TABLE
SELECT
    *,
    row_number() OVER (ORDER BY item_id, snapshot)::INTEGER AS list,
    dense_rank() OVER (ORDER BY item_id)::INTEGER AS item,
    t / n AS mean
FROM query_table(lists);
