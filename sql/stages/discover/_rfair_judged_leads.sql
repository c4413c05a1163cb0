-- Each lead with its lift and verdict. `p_adjusted` is the largest of its p-values, times all that were `searched`.
-- `parts` are its levels, for the findings.
-- Stage: overall
{% import 'stages/test/verdict.jinja' as judging %}
CREATE OR REPLACE MACRO _rfair_judged_leads(
    leads, levels, tests, contrasts, contrast_tests, cut_lists, cut_offs, alpha, min_effect, min_reviews
) AS TABLE
WITH _rfair_lead_names AS (
    SELECT
        chosen.lead,
        chosen.searched,
        string_agg(part.reads, ', ' ORDER BY part.level) AS subgroup,
        string_agg(part.condition, ' AND ' ORDER BY part.level) AS all_hold,
        CASE WHEN bool_or(part.has_nulls) THEN 'coalesce(' || all_hold || ', false)' ELSE all_hold END AS condition,
        list({ 'name': part.attribute_name, 'label': part.label, 'reads': part.reads } ORDER BY part.level) AS parts
    FROM query_table(leads) AS chosen
    INNER JOIN query_table(levels) AS part ON list_contains(chosen.subgroup, part.level)
    GROUP BY chosen.lead, chosen.searched
),

_rfair_worst_contrasts AS (
    SELECT
        contrast.lead,
        max(coalesce(tested.p_value, 1)) AS p_value
    FROM query_table(contrasts) AS contrast
    LEFT JOIN query_table(contrast_tests) AS tested USING (estimate)
    GROUP BY contrast.lead
),

_rfair_adjusted_leads AS (
    SELECT
        named.*,
        tested.*,
        tested.exposure_lift - 1 AS effect,
        CASE
            WHEN tested.p_value IS NOT NULL THEN least(1, named.searched * greatest(tested.p_value, worst.p_value))
        END AS p_adjusted
    FROM _rfair_lead_names AS named
    INNER JOIN query_table(tests) AS tested ON named.lead::VARCHAR = tested.group_by
    LEFT JOIN _rfair_worst_contrasts AS worst ON named.lead = worst.lead
)

SELECT
    subgroup,
    condition,
    reviews,
    exposure_lift,
    lift_low,
    lift_high,
    p_value,
    p_adjusted,
    {{ judging.verdict("'over-exposed'", "'under-exposed'") }} AS verdict,
    searched,
    cut.top_k,
    parts,
    row_number() OVER (ORDER BY (p_adjusted < alpha) IS NOT TRUE, abs(effect) DESC, lead ASC) AS place
FROM _rfair_adjusted_leads
CROSS JOIN query_table(cut_offs) AS cut
WHERE {{ judging.thresholds_are_valid }};
