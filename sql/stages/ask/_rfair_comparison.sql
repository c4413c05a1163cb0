-- The table of rfair_compare. A lift also changes when traffic moves between items. So a difference is `higher`
-- or `lower` only if it shows within items too, or if no item has the group on both sides. Any other is a `mix`.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
{% import 'stages/totals/totals.jinja' as totals %}
{% from 'stages/ask/baseline.jinja' import baseline_check %}
CREATE OR REPLACE MACRO _rfair_comparison(
    sides, differences, difference_tests, cut_lists, cut_offs, baseline, alpha, min_effect, min_reviews
) AS TABLE
WITH {{ baseline_check('query_table(sides)', 'compare') }},

_rfair_tested_differences AS (
    SELECT
        compared.*,
        compared.estimate AS test,
        compared.effect AS difference,
        min(overall.low) OVER readings AS low,
        max(overall.high) OVER readings AS high,
        {{ totals.agreed('overall.p_value', 'compared.effect') }} AS p_value,
        inside.effect AS within_items,
        min(inside.low) OVER readings AS within_low,
        max(inside.high) OVER readings AS within_high,
        {{ totals.agreed('inside.p_value', 'inside.effect') }} AS within_p
    FROM query_table(differences) AS compared
    LEFT JOIN query_table(difference_tests) AS overall ON compared.estimate = overall.estimate
    LEFT JOIN query_table(difference_tests) AS inside ON -compared.estimate = inside.estimate
    WHERE NOT compared.is_baseline
    WINDOW readings AS (PARTITION BY compared.slice, compared.group_by, compared.query, compared.group_name)
    QUALIFY compared.reading = min(compared.reading) OVER readings
),

_rfair_judged_differences AS (
    SELECT * FROM _rfair_judged(
        '_rfair_tested_differences', cut_lists, alpha, min_effect, min_reviews, 'higher', 'lower'
    )
)

SELECT
    judged.slice,
    judged.group_by,
    judged.query,
    judged.group_name,
    judged.exposure_lift,
    judged.baseline_lift,
    judged.difference,
    judged.low AS difference_low,
    judged.high AS difference_high,
    judged.p_value,
    judged.p_adjusted,
    CASE
        WHEN judged.verdict NOT IN ('higher', 'lower') OR judged.within_items IS NULL THEN judged.verdict
        WHEN judged.within_p < alpha AND judged.within_items * judged.difference > 0 THEN judged.verdict
        ELSE 'mix'
    END AS verdict,
    judged.within_items,
    judged.within_low,
    judged.within_high,
    judged.within_p,
    depth.*
-- The outer join makes the check run, even where nothing is compared.
FROM _rfair_baseline_check AS checked
CROSS JOIN query_table(cut_offs) AS depth
LEFT JOIN _rfair_judged_differences AS judged ON TRUE
WHERE checked.is_valid
ORDER BY {{ fragments.by_slice }}, group_by, query, group_name;
