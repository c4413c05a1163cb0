-- Passes on the rows of _rfair_narrow_sql, with position as a whole
-- number and without source_row. Raises on the first bad one.
{% import 'checks/problems.jinja' as problems %}
{% from 'fragments.jinja' import rows_per_file %}
{% set where -%}
    'row ', candidate.source_row % {{ rows_per_file }}, ' of the ', role,
    ', file ' || nullif(1 + candidate.source_row // {{ rows_per_file }}, 1),
    ' (item ', coalesce(candidate.item_id::VARCHAR, 'NULL'), ')'
{%- endset %}
CREATE OR REPLACE MACRO _rfair_valid_rows(unchecked, role := 'reviews', has_snapshots := FALSE) AS TABLE
SELECT candidate.* EXCLUDE (source_row) REPLACE (candidate.position::BIGINT AS position)
FROM query_table(unchecked) AS candidate
WHERE CASE WHEN {{ problems.row_problem('candidate') }} IS NULL THEN TRUE ELSE error(
    CASE {{ problems.row_problem('candidate') }}
        WHEN 'no ranking' THEN {{ problems.message('no ranking', "'there is no order_by and no position column'") }}
        {% for problem in problems.row_problems %}
            WHEN '{{ problem }}' THEN {{ problems.message(problem, where, is_log="role = 'queries'") }}
        {% endfor %}
    END
) END;
