-- The public columns of _rfair_verdicts.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_summary(verdicts, is_sliced, with_interval) AS TABLE
SELECT {{ fragments.columns_if({
    'slice': 'is_sliced', 'lift_low': 'with_interval', 'lift_high': 'with_interval', 'p_without_bursts': 'FALSE',
}) }}
FROM query_table(verdicts)
ORDER BY {{ fragments.by_slice }}, group_by, query, group_name;
