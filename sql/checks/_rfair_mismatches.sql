-- The rows of _rfair_mismatch for a macro's reviewers, items and log, where they are given.
-- It reads all the reviews, so a query that narrows them to some with no match is not refused.
-- Stage: overall
{% macro mismatch(role, review_key, side_sql, side_key, rows='_rfair_scan_sql(source)') -%}
    CASE WHEN {{ role }} IS NOT NULL THEN concat(
        ' UNION ALL FROM _rfair_mismatch(',
        {% for text in [rows, review_key, side_sql, side_key] %}
            '''', replace({{ text }}::VARCHAR, '''', ''''''), ''', ',
        {% endfor %}
        '''{{ role }}'')'
    ) END
{%- endmacro %}
CREATE OR REPLACE MACRO _rfair_mismatches(
    source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, queries, query_rows
) AS TABLE
SELECT * FROM query(concat(
    'SELECT NULL::VARCHAR AS example WHERE false',
    {{ mismatch(
        'reviewers', "'_rfair_signature'",
        '_rfair_reviewers_sql(reviewers, coalesce(reviewers_key, reviewer_id), distinct_keys := TRUE)', "'_rfair_key'",
        "concat('(', _rfair_identified_sql(_rfair_scan_sql(source), item_id, reviewer_id, NULL, '', TRUE, FALSE), ')')"
    ) }},
    {{ mismatch('items', 'item_id', '_rfair_scan_sql(items::VARCHAR)', 'coalesce(items_key, item_id)') }},
    {{ mismatch('queries', 'item_id', 'query_rows', "'item_key'") }}
));
