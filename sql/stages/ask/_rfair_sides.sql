-- The lifts, each with the family that it is compared with, and a number for its group that all slices share.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_sides(lifts, baseline) AS TABLE
SELECT
    *,
    slice = {{ fragments.label('baseline') }} AS is_baseline,
    max(CASE WHEN is_baseline THEN family END) OVER (PARTITION BY group_by, query, reading) AS baseline_family,
    dense_rank() OVER (ORDER BY group_by, query, reading, group_name)::INTEGER AS group_number
FROM query_table(lifts);
