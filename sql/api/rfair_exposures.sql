-- reviews:  item_id  position  side
--           B1       1         X
--           B1       2         Y
--
-- FROM rfair_exposures('reviews', 'side');
--
--   group_by  query  item_id  group_name  source_row  position  attention  expected  contribution  top_k  top_items
--   side      NULL   B1       X           1           1         1.000      0.815     0.226         15     NULL
--   side      NULL   B1       Y           2           2         0.631      0.815     -0.226        15     NULL
{% import 'api/interface.jinja' as interface %}
{% set options = interface.attention_options %}
CREATE OR REPLACE MACRO rfair_exposures(
    source, group_by,
    {{ parameters(options) }}
) AS TABLE
{{ interface.measure(
    'contributions', options, {'with_wre': 'FALSE'}, "[_rfair_carried('review_row', 'source_row', FALSE)]"
) }};

COMMENT ON MACRO TABLE rfair_exposures IS 'What each review adds to the lift of its group'; -- noqa: PRS
