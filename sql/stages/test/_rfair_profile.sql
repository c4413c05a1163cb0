-- The lifts at each depth, under one correction. `tests` is that of whole lists, and `shallow_tests`
-- has its rows at the other depths, each with its `depth`.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_profile(
    depth_sums, tests, shallow_tests, cut_lists, cut_offs, alpha, min_effect, min_reviews, is_sliced
) AS TABLE
WITH _rfair_every_depth AS (
    SELECT
        * REPLACE ([test, depth] AS test),
        exposure_lift - 1 AS effect
    FROM (
        SELECT * FROM query_table(shallow_tests)
        UNION ALL BY NAME
        SELECT * FROM query_table(tests)
    )
),

_rfair_profiled AS (
    SELECT
        judged.slice,
        judged.group_by,
        judged.query,
        judged.group_name,
        judged.depth,
        judged.reviews,
        coalesce(counts.shown, 0) AS shown,
        coalesce(counts.expected, 0) AS expected,
        judged.exposure_lift,
        judged.lift_low,
        judged.lift_high,
        judged.p_value,
        judged.p_adjusted,
        judged.verdict,
        cut.* EXCLUDE (top_k)
    FROM _rfair_judged('_rfair_every_depth', cut_lists, alpha, min_effect, min_reviews) AS judged
    CROSS JOIN query_table(cut_offs) AS cut
    LEFT JOIN query_table(depth_sums) AS counts
        ON {{ fragments.same('judged', 'counts', ['slice', 'group_by', 'query', 'group_name', 'depth']) }}
)

SELECT {{ fragments.columns_if({'slice': 'is_sliced'}) }}
FROM _rfair_profiled
ORDER BY {{ fragments.by_slice }}, group_by, query, group_name, depth NULLS LAST;
