-- Each of 100 items shows an X above a Y.
--
-- WITH reviews AS (FROM range(100) AS items (item_id), (VALUES (1, 'X'), (2, 'Y')) AS t (position, side))
-- SELECT group_name, exposure_lift, chance_low, chance_high, verdict FROM rfair_summary('reviews', 'side');
--
--   group_name  exposure_lift  chance_low  chance_high  verdict
--   X           1.226          0.956       1.044        over-exposed
--   Y           0.774          0.956       1.044        under-exposed
{% import 'api/interface.jinja' as interface %}
{% set options =
    interface.attention_options + interface.total_options + interface.verdict_options
    + ['normalize', 'with_wre', 'with_interval'] %}
CREATE OR REPLACE MACRO rfair_summary(
    source, group_by,
    {{ parameters(options) }}
) AS TABLE
{{ interface.measure('summary', options) }};

COMMENT ON MACRO TABLE rfair_summary IS 'Exposure lift of each group, its parts, and whether it is more than chance'; -- noqa: PRS
