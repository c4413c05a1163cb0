-- One row, sound = true, unless the rows of _rfair_input_rows are none, repeat a given position,
-- or fall into too many groups: then it raises.
{% import 'fragments.jinja' as fragments %}
{% import 'problems.jinja' as problems %}
{% set repeat = "'item ', item_id, ' has position ', position, ' more than once'" %}
{% set excess = "group_by, ' has ', count(*), ' values, and max_groups is ', max_groups" %}
CREATE OR REPLACE MACRO _rfair_require_sound(input_rows, groupings, positions_given, max_groups) AS TABLE
WITH _rfair_input_faults AS (
    SELECT {{ problems.message('empty source', "'there are no reviews to measure'") }} AS message
    WHERE NOT EXISTS (SELECT 1 FROM query_table(input_rows))
    UNION ALL
    SELECT {{ problems.message('repeated position', repeat) }} AS message
    FROM _rfair_repeated_positions(input_rows)
    WHERE positions_given
    UNION ALL
    SELECT {{ problems.message('too many groups', excess) }} AS message
    FROM _rfair_group_names(input_rows, groupings)
    GROUP BY group_by
    HAVING count(*) > max_groups
)

SELECT {{ fragments.unless('count(*) > 0', 'min(message)') }} AS sound
FROM _rfair_input_faults;
