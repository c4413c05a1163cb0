-- rankings:  ranking_id  position  team
--            1           1         A
--            1           2         B
--            1           3         A
--
-- FROM rfair_group_metrics('rankings', 'team', metric := ['EXP', 'ARP']);
--
--   metric  group_name  value
--   EXP     A           0.75
--   EXP     B           0.63
--   ARP     A           0.5
--   ARP     B           0.5
{% import 'api/flat.jinja' as steps %}
CREATE OR REPLACE MACRO rfair_group_metrics(
    source, group_by,
    {{ parameters(steps.options) }}
) AS TABLE
WITH {{ steps.group_values(steps.group_metrics) }},

_rfair_flat_result AS (
    SELECT
        measured.*,
        wanted.place,
        measured.group_name AS place_within
    FROM _rfair_flat_values AS measured
    INNER JOIN _rfair_flat_wanted AS wanted ON measured.metric = wanted.metric
)

{{ steps.result('metric, group_name, value') }};

COMMENT ON MACRO TABLE rfair_group_metrics IS 'Eight fairness metrics of flat rankings, for each group'; -- noqa: PRS
