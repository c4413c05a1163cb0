-- Each group's expected `share` in each slice, and its `lift` over all of them. It `is_unfair` if it is large enough to
-- judge, and its grouping has a disparity there.
{% import 'fragments.jinja' as fragments %}
SELECT
    lifted.slice,
    lifted.group_by,
    lifted.group_name,
    CASE WHEN lifted.exposure_share IS NOT NULL THEN lifted.s ELSE 0 END AS share,
    coalesce(sum(lifted.wo) OVER one_group / nullif(sum(lifted.expected) OVER one_group, 0), 1) AS lift,
    judged.verdict != 'too few' AND bool_or(judged.verdict LIKE '%-exposed') OVER (PARTITION BY lifted.family)
        AS is_unfair
FROM {{ lifts }} AS lifted
INNER JOIN {{ verdicts }} AS judged ON {{ fragments.same('lifted', 'judged', ['slice', 'group_by', 'group_name']) }}
WINDOW one_group AS (PARTITION BY lifted.group_by, lifted.group_name)
ORDER BY lifted.slice
