-- A subquery of the items' review_count, or of `expression`, as _rfair_key and _rfair_count. It has no rows if there
-- are no items, or they lack the column: a real one comes before the alias. What is no number is passed over.
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_review_counts_sql(scan_sql, key, expression) AS
coalesce(
    '(SELECT _rfair_key, max(_rfair_count) AS _rfair_count FROM (SELECT _rfair_key, NULL AS review_count, '
    || coalesce(_rfair_expression_sql(expression), 'review_count') || ' AS _rfair_written, '
    || $${{ fragments.count_in('_rfair_written') }} AS _rfair_count FROM $$
    || _rfair_keyed_sql(scan_sql, key, 'items', distinct_keys := TRUE)
    || ' AS items) WHERE isfinite(_rfair_count) GROUP BY _rfair_key)',
    '(SELECT NULL::VARCHAR AS _rfair_key, 0e0 AS _rfair_count WHERE false)'
);
