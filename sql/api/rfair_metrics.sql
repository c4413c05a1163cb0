-- rankings:  ranking_id  position  team
--            1           1         A
--            1           2         B
--            1           3         A
--
-- FROM rfair_metrics('rankings', 'team', metric := ['EXP', 'NDKL'], combo := 'MinMaxRatio');
--
--   metric  combo        value
--   EXP     MinMaxRatio  0.84
--   NDKL    NULL         0.21
{% import 'api/flat.jinja' as steps %}
{% import 'api/flat_summary.jinja' as summary %}
CREATE OR REPLACE MACRO rfair_metrics(
    source, group_by,
    {{ parameters(steps.options + ['combo']) }}
) AS TABLE
WITH {{ summary.values() }},

{{ steps.result('metric, combo') }};

COMMENT ON MACRO TABLE rfair_metrics IS 'The fairness and quality of flat rankings, a number a metric'; -- noqa: PRS
