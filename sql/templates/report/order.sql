-- One order's summary beside the utility that it delivers.
{% import 'fragments.jinja' as fragments %}
SELECT
    {{ order_by | literal }} AS order_by,
    summary.* EXCLUDE ({{ fragments.measures | join(', ') }}),
    utilities.utility_seen,
    utilities.utility_share
FROM {{ summary }} AS summary
LEFT JOIN {{ utilities }} AS utilities ON summary.query IS NOT DISTINCT FROM utilities.query
ORDER BY summary.group_by, summary.query, summary.group_name
