-- Under a query, all the attention that each list was observed to get. Otherwise it has no rows.
-- The query says how often an item is found, so exposure must not say it again.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_traffic(ranked_reviews, scales_exposure) AS TABLE
SELECT
    item_id,
    snapshot,
    sum(observed) AS observed
FROM query_table(ranked_reviews)
WHERE scales_exposure AND observed > 0
GROUP BY item_id, snapshot;
