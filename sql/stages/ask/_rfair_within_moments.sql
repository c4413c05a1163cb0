-- The sums of `paired_moments`, for each comparison within items. Each group weighs the items in its own way,
-- so a review has a row for each group that its item has on both sides.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_within_moments(like_reviews, compared_items, compared_sides) AS TABLE
WITH _rfair_scaled_items AS (
    SELECT
        half.comparison,
        half.own_estimate,
        own.family,
        own.item_id,
        half.lift,
        half.s,
        half.sign * own.scale / half.expected AS scale
    FROM query_table(compared_items) AS own
    INNER JOIN query_table(compared_sides) AS half USING (side)
    WHERE side < 0
),

_rfair_within_influences AS (
    SELECT
        scaled.comparison AS estimate,
        item_id,
        reviews.reviewer,
        reviews.times,
        (reviews.own_estimate = scaled.own_estimate)::DOUBLE AS g,
        g - scaled.s AS h,
        scaled.scale * (reviews.got - reviews.within_due) AS a,
        scaled.scale * (reviews.got * (g - scaled.lift * scaled.s) - scaled.lift * reviews.within_due * h) AS psi
    FROM query_table(like_reviews) AS reviews
    INNER JOIN _rfair_scaled_items AS scaled USING (family, item_id)
)

SELECT * EXCLUDE (items, pairs_h, pairs) FROM _rfair_influence_moments('_rfair_within_influences');
