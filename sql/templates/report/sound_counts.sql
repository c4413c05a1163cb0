-- The rows of `sharper_depths.sql` at one depth that the full test bears out, each group's widest.
-- Bonferroni's correction over the whole profile implies its verdict under Holm's. At the summary's
-- own depth, its verdict is enough. The counts leave out the order of items, so that of reviews must agree.
{% import 'fragments.jinja' as fragments %}
WITH _rfair_corrected AS (
    SELECT
        *,
        max(p_value) OVER (PARTITION BY test) * count(DISTINCT test) OVER () * {{ depth_count }} AS p_adjusted
    FROM {{ tests }}
    WHERE reviews >= {{ min_reviews }}
)

SELECT
    counts.* EXCLUDE (depth),
    counts.depth AS counted_depth,
    (SELECT lists.is_cut FROM {{ cut_lists }} AS lists) AS is_cut
FROM {{ screened }} AS counts
INNER JOIN _rfair_corrected AS tested
    ON {{ fragments.same('counts', 'tested', ['slice', 'group_by', 'query', 'group_name']) }}
WHERE
    counts.depth = {{ depth }}
    AND (counts.is_summarised OR tested.p_adjusted < {{ alpha }})
    AND sign(counts.ratio - 1) * (tested.exposure_lift - 1) > {{ min_effect }}
    AND sign(counts.ratio - 1) * (tested.review_lift - 1) > {{ min_effect }}
QUALIFY row_number() OVER (
    PARTITION BY counts.group_by, counts.group_name, counts.verdict
    ORDER BY counts.gap DESC, counts.z DESC, counts.query ASC, counts.slice ASC
) = 1
