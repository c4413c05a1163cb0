-- Where a group's count at the top of the lists looks beyond chance, and tells its gap better than the
-- summary does: it is clearly wider than any of the group's disparities in that direction or, at the
-- summary's own depth, as wide. This only screens, as the variance knows nothing of ties or reviewers.
{% import 'fragments.jinja' as fragments %}
WITH _rfair_summarised AS (
    SELECT
        *,
        count(*) OVER (PARTITION BY group_by, slice, query) = 2 AS is_mirrored
    FROM {{ verdicts }}
),

_rfair_widest AS (
    SELECT
        group_by,
        group_name,
        verdict,
        max(abs(ln(greatest(exposure_lift, 1e-300)))) AS gap
    FROM _rfair_summarised
    GROUP BY group_by, group_name, verdict
),

_rfair_counts AS (
    SELECT
        *,
        sum(shown) OVER (PARTITION BY group_by, slice, query, depth) AS places,
        shown / expected AS ratio,
        abs(ln(greatest(ratio, 1e-300))) AS gap,
        abs(shown - expected) / sqrt(variance) AS z,
        CASE WHEN shown > expected THEN 'over-exposed' ELSE 'under-exposed' END AS verdict
    FROM {{ depth_sums }}
    WHERE depth <= {{ deepest }}
),

_rfair_profile_size AS (
    SELECT {{ depth_count }} * sum(CASE WHEN is_mirrored THEN 0.5 ELSE 1 END) AS tests
    FROM _rfair_summarised
    WHERE p_adjusted IS NOT NULL
)

SELECT
    counts.*,
    summary.is_mirrored,
    summary.verdict AS summary_verdict,
    summary.top_k,
    summary.top_items,
    counts.depth::VARCHAR = summary.top_k AS is_summarised
FROM _rfair_counts AS counts
INNER JOIN _rfair_summarised AS summary
    ON {{ fragments.same('counts', 'summary', ['slice', 'group_by', 'query', 'group_name']) }}
CROSS JOIN _rfair_profile_size AS whole
LEFT JOIN _rfair_widest AS widest ON {{ fragments.same('counts', 'widest', ['group_by', 'group_name', 'verdict']) }}
WHERE
    summary.p_adjusted IS NOT NULL
    AND counts.variance > 1e-9
    AND abs(counts.ratio - 1) > {{ min_effect }}
    AND whole.tests * _rfair_erfc(counts.z / sqrt(2)) < {{ alpha }}
    AND CASE
        WHEN is_summarised THEN summary.verdict = counts.verdict AND counts.gap > 0.999 * widest.gap
        ELSE counts.shown = 0 OR counts.gap > {{ sharper }} * coalesce(widest.gap, 0)
    END
