-- Each lift with its test, verdict and interval, the query-level measures, and their depth.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_verdicts(
    tests, query_sums, query_rows, cut_lists, cut_offs, "normalize", pooled, alpha, min_effect, min_reviews
) AS TABLE
WITH _rfair_gaps AS (
    SELECT
        *,
        exposure_lift - 1 AS effect
    FROM query_table(tests)
)

SELECT
    judged.* EXCLUDE (lift_low, lift_high, p_without_bursts),
    measures.{{ fragments.measures | join(', measures.') }},
    judged.lift_low,
    judged.lift_high,
    depth.*,
    judged.p_without_bursts
FROM _rfair_judged('_rfair_gaps', cut_lists, alpha, min_effect, min_reviews) AS judged
CROSS JOIN query_table(cut_offs) AS depth
LEFT JOIN _rfair_query_level(query_sums, query_rows, "normalize", pooled, TRUE) AS measures
    ON {{ fragments.same('judged', 'measures', ['slice', 'group_by', 'query', 'group_name']) }};
