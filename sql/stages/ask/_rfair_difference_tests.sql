-- Each comparison's `effect`, with the widest interval and the largest p-value of the tests that apply.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_difference_tests(
    compared_sides, paired_moments, within_moments, reviewer_pairs, telling_items, compared_bursts,
    snapshot_variances, viewer_variances
) AS TABLE
WITH _rfair_changes AS MATERIALIZED (
    SELECT
        comparison AS estimate,
        sum(sign * lift) AS effect
    FROM query_table(compared_sides)
    GROUP BY comparison
),

_rfair_change_moments AS (
    SELECT * FROM (
        SELECT * FROM query_table(paired_moments)
        UNION ALL BY NAME
        SELECT * FROM query_table(within_moments)
    )
    INNER JOIN query_table(telling_items) USING (estimate)
    LEFT JOIN query_table(reviewer_pairs) USING (estimate)
    LEFT JOIN query_table(compared_bursts) USING (estimate)
),

_rfair_change_variances AS (
    SELECT * FROM _rfair_clustered('_rfair_change_moments')
    UNION ALL
    SELECT * FROM query_table(snapshot_variances)
    UNION ALL
    SELECT * FROM query_table(viewer_variances)
)

SELECT * FROM _rfair_t_test('_rfair_changes', '_rfair_change_variances');
