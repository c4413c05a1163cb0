-- As much of a summary as a person can read. A view is a query, or a pooled log, in a slice. These are
-- the rows of the views with the widest disparities (`shown`), a pooled log's first, and each group's
-- widest gap and widest interval under each verdict, whatever its view, with its mirror image.
{% import 'fragments.jinja' as fragments %}
WITH _rfair_gaps AS (
    SELECT
        judged.*,
        abs(ln(greatest(judged.exposure_lift, 1e-300))) AS gap,
        greatest(judged.lift_high - 1, 1 - judged.lift_low) AS reach
    FROM ({{ verdicts }}) AS judged
),

_rfair_view_gaps AS (
    SELECT
        *,
        count(*) OVER (PARTITION BY group_by, group_name, verdict) AS views_alike,
        count(*) OVER (PARTITION BY group_by, slice, query) = 2 AS is_mirrored,
        count(p_adjusted) OVER () AS tests,
        count(DISTINCT query) OVER () AS queries,
        count(DISTINCT slice) OVER () AS slices,
        max(if(verdict LIKE '%-exposed', gap, 0)) OVER (PARTITION BY slice, query) AS view_gap
    FROM _rfair_gaps
),

_rfair_chosen AS (
    SELECT
        * EXCLUDE (view_gap),
        dense_rank() OVER (
            ORDER BY query IS NOT NULL, view_gap DESC, query ASC, {{ fragments.by_slice }} -- noqa: AM03
        ) <= {{ most_views }} AS shown,
        row_number() OVER (alike ORDER BY gap DESC, query ASC, slice ASC) = 1
        OR row_number() OVER (alike ORDER BY reach DESC NULLS FIRST, query ASC, slice ASC) = 1 AS is_widest
    FROM _rfair_view_gaps
    WINDOW alike AS (PARTITION BY group_by, group_name, verdict, query IS NULL)
)

SELECT * EXCLUDE (is_widest)
FROM _rfair_chosen
QUALIFY shown OR is_widest OR bool_or(is_widest AND is_mirrored) OVER (PARTITION BY group_by, slice, query)
ORDER BY
    list_position({{ groupings | literal }}, group_by),
    query IS NOT NULL,
    list_position({{ queries | literal }}::VARCHAR[], query),
    query,
    {{ fragments.by_slice }},
    group_name
