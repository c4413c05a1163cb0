-- reviews:  item_id  position  side
--           B1       1         X
--           B1       2         Y
--           B1       3         X
--           B1       4         Y
--           B2       1         Y
--           B2       2         Y
--           B2       3         X
--           B2       4         X
--
-- queries:  query  item_id  position
--           Q      B1       1
--           Q      B2       2
--
-- FROM rfair_query_fairness('reviews', 'side', 'queries');
--
--   group_by  query  group_name  items  exp_avg  exp_ratio  treat_ratio  wre
--   side      Q      X           2      0.5218   0.6399     NULL         NULL
--   side      Q      Y           2      0.5227   0.6409     NULL         NULL
{% import 'api/interface.jinja' as interface %}
{% set options = interface.query_options + ['normalize', 'with_wre'] %}
CREATE OR REPLACE MACRO rfair_query_fairness(
    source, group_by, queries,
    {{ parameters(options) }}
) AS TABLE
{{ interface.measure('query_level', options, {'queries': 'queries', 'only_shown': 'TRUE'}) }};

COMMENT ON MACRO TABLE rfair_query_fairness IS 'The item-level measures of each group, weighted over each query'; -- noqa: PRS
