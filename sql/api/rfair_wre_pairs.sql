-- reviews:  item_id  position  side  utility
--           B1       1         X     1
--           B1       2         Y     3
--
-- FROM rfair_wre_pairs('reviews', 'side');
--
--   group_by  item_id  group_name  other_group  wre
--   side      B1       X           Y             1.0
--   side      B1       Y           X            -1.0
{% import 'api/interface.jinja' as interface %}
{% set options = interface.list_options %}
CREATE OR REPLACE MACRO rfair_wre_pairs(
    source, group_by,
    {{ parameters(options) }}
) AS TABLE
{{ interface.measure('pairs', options, {'query_rows': 'NULL'}) }};

COMMENT ON MACRO TABLE rfair_wre_pairs IS 'WRE between each two groups in each item'; -- noqa: PRS
