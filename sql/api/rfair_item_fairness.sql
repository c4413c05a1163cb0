-- reviews:  item_id  position  side  utility
--           B1       1         X     1
--           B1       2         Y     3
--
-- FROM rfair_item_fairness('reviews', 'side');
--
--   group_by  item_id  group_name  reviews  exp_avg  exp_ratio  treat_ratio  wre
--   side      B1       X           1        1.0      1.0        1.0           1.0
--   side      B1       Y           1        0.63     0.63       0.21         -1.0
{% import 'api/interface.jinja' as interface %}
{% set options = interface.list_options + ['with_wre'] %}
CREATE OR REPLACE MACRO rfair_item_fairness(
    source, group_by,
    {{ parameters(options) }}
) AS TABLE
{{ interface.measure('item_level', options, {'query_rows': 'NULL'}) }};

COMMENT ON MACRO TABLE rfair_item_fairness IS 'Exposure, treatment and WRE of each group in each item'; -- noqa: PRS
