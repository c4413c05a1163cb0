-- runs:  ranking_id  run  query_id  position  grade
--        1           old  q1        1         0
--        1           old  q1        2         1
--        2           old  q2        1         1
--        3           new  q1        1         1
--        3           new  q1        2         0
--        4           new  q2        1         1
--
-- SELECT slice, metric, value, baseline_value, difference, queries, wins, losses, p_value
-- FROM rfair_compare_runs('runs', NULL, 'run', 'old', utility := 'grade', metric := 'nDCG');
--
--   slice  metric  value  baseline_value  difference  queries  wins  losses  p_value
--   new    nDCG    1.0    0.82            0.18        2        1     0       0.5
{% import 'api/flat.jinja' as steps %}
{% set options = (steps.options + ['combo']) | reject('in', ['slice_by', 'per_ranking', 'per_query']) | list %}
CREATE OR REPLACE MACRO rfair_compare_runs(
    source, group_by, slice_by, baseline,
    {{ parameters(options) }}
) AS TABLE
WITH _rfair_flat_runs AS MATERIALIZED (
    SELECT * FROM _rfair_flat_run_values(
        source, group_by,
        {% for name in options %}
        {{ name }} := {{ name }},
        {% endfor %}
        slice_by := slice_by
    )
)

SELECT * FROM _rfair_flat_paired_tests('_rfair_flat_runs', baseline);

COMMENT ON MACRO TABLE rfair_compare_runs IS 'Whether a run is better or fairer than another'; -- noqa: PRS
