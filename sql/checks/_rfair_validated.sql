-- One row, is_valid = true, unless there are no reviews, or they repeat a given position, or fall
-- into too many groups, or a key of their order cannot rank, or a table matches none of them: then it raises.
-- `mismatches` is NULL where the tables were checked earlier.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
{% import 'checks/problems.jinja' as problems %}
{% set repeat = "'item ', item_id, ' has position ', position, ' more than once'" %}
{% set excess = "group_by, ' has ', count(DISTINCT group_name), ' values, and max_groups is ', max_groups" %}
CREATE OR REPLACE MACRO _rfair_validated(
    group_names, repeated_positions, order_problems, mismatches, max_groups
) AS TABLE
WITH _rfair_unmatched_tables AS (
    SELECT * FROM query(coalesce('FROM ' || mismatches, 'SELECT NULL::VARCHAR AS example WHERE false'))
),

_rfair_input_faults AS (
    SELECT {{ problems.message('no match', 'example') }} AS message
    FROM _rfair_unmatched_tables
    UNION ALL
    SELECT {{ problems.message('empty source', "'there are no reviews to measure'") }} AS message
    WHERE NOT EXISTS (SELECT 1 FROM query_table(group_names)) AND NOT EXISTS (SELECT 1 FROM _rfair_unmatched_tables)
    UNION ALL
    SELECT {{ problems.message('repeated position', repeat) }} AS message
    FROM query_table(repeated_positions)
    UNION ALL
    SELECT concat(upper(left(problem, 1)), problem[2:], ': ', example, '. ', advice) AS message
    FROM query_table(order_problems)
    UNION ALL
    SELECT {{ problems.message('too many groups', excess) }} AS message
    FROM query_table(group_names)
    GROUP BY group_by
    HAVING count(DISTINCT group_name) > max_groups
)

SELECT {{ fragments.unless('count(*) > 0', 'min(message)') }} AS is_valid
FROM _rfair_input_faults;
