-- Each comparison's design effect: the larger of its two sides'.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_compared_bursts(
    grouped_reviews, positions, tied, traffic, attention, top_k, cuts_observed, compared_cells, compared_sides
) AS TABLE
WITH _rfair_marked_cells AS (
    SELECT * REPLACE (side AS estimate, TRUE AS is_concentrated) FROM query_table(compared_cells)
    WHERE side IN (
        SELECT half.side FROM query_table(compared_sides) AS half
        WHERE half.is_concentrated
    )
),

_rfair_side_lags AS (
    SELECT * FROM _rfair_lag_sums(
        grouped_reviews, positions, tied, traffic, attention, top_k, cuts_observed, '_rfair_marked_cells'
    )
)

SELECT
    half.comparison AS estimate,
    max(bursts.design_effect) AS design_effect
FROM _rfair_design_effects('_rfair_side_lags') AS bursts
INNER JOIN query_table(compared_sides) AS half ON bursts.estimate = half.side
GROUP BY half.comparison;
