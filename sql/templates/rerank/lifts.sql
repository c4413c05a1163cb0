-- The two orders side by side. With `depth`, the later one has its interval in place of the verdicts.
{% import 'fragments.jinja' as fragments %}
SELECT
    {% if is_sliced %}earlier.slice,{% endif %}
    earlier.group_by,
    earlier.query,
    earlier.group_name,
    {{ depth ~ '::BIGINT AS depth' if depth else 'earlier.reviews' }},
    earlier.exposure_lift AS lift_before,
    later.exposure_lift AS lift_after,
    {% if depth %}
        later.lift_low,
        later.lift_high,
        coalesce({{ depth }}::VARCHAR, 'all') AS top_k,
    {% else %}
        earlier.verdict AS verdict_before,
        later.verdict AS verdict_after,
        used.top_k,
    {% endif %}
    used.top_items
FROM {{ before | identifier }} AS earlier
INNER JOIN {{ after | identifier }} AS later
    ON {{ fragments.same('earlier', 'later', ['slice', 'group_by', 'group_name']) }}
CROSS JOIN {{ cut_offs | identifier }} AS used
ORDER BY try_cast(earlier.slice AS DOUBLE), earlier.slice, earlier.group_by, earlier.group_name
