-- The rows of _rfair_lagged for each group whose variance rests on a few items. Mostly there is none.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_lag_sums(
    grouped_reviews, positions, tied, traffic, attention, top_k, cuts_observed, cells
) AS TABLE
WITH _rfair_few_cells AS MATERIALIZED (
    SELECT
        estimate,
        group_by,
        item_id,
        snapshot,
        group_name AS member,
        weight,
        mean
    FROM query_table(cells)
    WHERE is_concentrated AND weight > 0 AND written < n
),

_rfair_few_reviews AS MATERIALIZED (
    SELECT * FROM query_table(grouped_reviews)
    SEMI JOIN _rfair_few_cells USING (group_by, item_id, snapshot)
),

_rfair_membership AS (
    SELECT
        cell.estimate,
        item_id,
        snapshot,
        reviews.position,
        reviews.tie_first,
        reviews.review_time,
        cell.weight * (reviews.exposure - cell.mean) AS d,
        (reviews.group_name = cell.member)::DOUBLE AS g
    FROM _rfair_exposed_ranking('_rfair_few_reviews', positions, tied, traffic, attention, top_k, cuts_observed)
        AS reviews
    INNER JOIN _rfair_few_cells AS cell USING (group_by, item_id, snapshot)
)

SELECT * FROM _rfair_lagged('_rfair_membership');
