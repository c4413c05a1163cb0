-- The candidate pool as candidate_key, group_name. It has no rows when `candidates` is NULL.
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_flat_candidates(candidates, candidate_id, group_by) AS TABLE
SELECT * FROM query(
    CASE
        WHEN candidates IS NULL
            THEN 'SELECT NULL::VARCHAR AS candidate_key, NULL::VARCHAR AS group_name LIMIT 0'
        ELSE format(
            $$SELECT DISTINCT {{ fragments.key_text('{0}') }} AS candidate_key,
                {{ fragments.label('{1}') }} AS group_name
            FROM {2} AS candidates$$,
            _rfair_expression_sql(coalesce(candidate_id::VARCHAR, 'candidate_id')),
            _rfair_groupings(group_by)[1].expression,
            _rfair_scan_sql(candidates::VARCHAR)
        )
    END
);
