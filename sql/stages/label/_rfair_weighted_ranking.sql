-- The reviews under each query, whatever their group, with the attention that each `got` and is `due`.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_weighted_ranking(exposed_ranking, weights) AS TABLE
SELECT
    reviews.*,
    lists.query,
    lists.weight * reviews.exposure AS got,
    lists.due
FROM query_table(exposed_ranking) AS reviews
INNER JOIN query_table(weights) AS lists USING (item_id, snapshot);
