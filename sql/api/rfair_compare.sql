-- In week 1, half of 100 items show an X above a Y. In week 2, all do.
--
-- WITH reviews AS (
--     SELECT *, item_id || side AS reviewer_id, (side = 'X') = (week = 2 OR item_id < 50) AS is_first
--     FROM range(100) AS items (item_id), range(1, 3) AS weeks (week), (VALUES ('X'), ('Y')) AS t (side)
-- )
-- SELECT slice, group_name, baseline_lift, difference, verdict
-- FROM rfair_compare('reviews', 'side', 'week', 1, snapshot := 'week', order_by := 'is_first DESC');
--
--   slice  group_name  baseline_lift  difference  verdict
--   2      X           1.000          0.226       higher
--   2      Y           1.000          -0.226      lower
{% import 'api/interface.jinja' as interface %}
{% set options = interface.attention_options + interface.total_options + interface.verdict_options %}
CREATE OR REPLACE MACRO rfair_compare(
    source, group_by, slice_by, baseline,
    {{ parameters(options | reject('eq', 'slice_by')) }}
) AS TABLE
{{ interface.measure(
    'comparison', options, {'baseline': 'baseline', 'with_wre': 'FALSE'}, "[_rfair_carried('rfair_viewers', NULL, TRUE)]"
) }};

COMMENT ON MACRO TABLE rfair_compare IS 'How each lift differs between each slice and a baseline'; -- noqa: PRS
