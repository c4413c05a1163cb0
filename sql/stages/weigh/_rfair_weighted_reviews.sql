-- The rows of `exposed_reviews` under each query. A review gets `got` and is `due`, and a is the difference.
-- Its share of the error in the lift of a group is ψ = (own if it is a member − lift·s·a) / expected.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_weighted_reviews(exposed_reviews, cells) AS TABLE
SELECT
    reviews.*,
    cell.family,
    cell.estimate,
    cell.weight,
    cell.mean,
    cell.due,
    cell.weight * reviews.exposure AS got,
    got - cell.due AS a,
    got - cell.exposure_lift * cell.due AS own
FROM query_table(exposed_reviews) AS reviews
INNER JOIN query_table(cells) AS cell USING (group_by, item_id, snapshot, group_name);
