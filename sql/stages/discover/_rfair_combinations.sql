-- The one scan that all subgroups share. For each combination: its k reviews, the attention o that they get,
-- the e that they are due, and v, which adds up the variance of attention in each one's list.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_combinations(combined_reviews, numbered_lists) AS TABLE
WITH _rfair_combination_sums AS (
    SELECT
        reviews.combination,
        any_value(COLUMNS('^level_\d+$')),
        count(*) AS k,
        fsum(reviews.x) AS o,
        fsum(lists.mean) AS e,
        fsum(lists.mu2) AS v
    FROM query_table(combined_reviews) AS reviews
    LEFT JOIN query_table(numbered_lists) AS lists USING (list)
    GROUP BY reviews.combination
)

SELECT
    *,
    list_value(*COLUMNS('^level_\d+$')) AS own_levels
FROM _rfair_combination_sums;
