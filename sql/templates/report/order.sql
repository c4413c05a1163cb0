-- One order's summary beside the utility that it delivers, and its `differences` from the baseline.
{% import 'fragments.jinja' as fragments %}
SELECT
    {{ 'summary.slice,' if is_sliced }}
    {{ order_by | literal }} AS order_by,
    summary.* EXCLUDE ({{ fragments.measures | join(', ') }}, top_k, top_items{{ ', slice' if is_sliced }}),
    utilities.utility_seen,
    utilities.utility_share,
    changed.difference,
    changed.difference_low,
    changed.difference_high,
    changed.p_value AS difference_p,
    summary.top_k,
    summary.top_items
FROM {{ summary }} AS summary
LEFT JOIN {{ utilities }} AS utilities
    ON {{ fragments.same('summary', 'utilities', ['slice', 'query'] if is_sliced else ['query']) }}
LEFT JOIN {{ differences }} AS changed
    ON
        changed.slice = '{{ arm }}'
        AND {{ fragments.same('summary', 'changed', ['group_by', 'query', 'group_name']) }}
        {{ 'AND summary.slice = changed.own_slice' if is_sliced }}
ORDER BY {{ 'summary.slice, ' if is_sliced }}summary.group_by, summary.query, summary.group_name
