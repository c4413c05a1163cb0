-- Each of 200 items shows an X and a Y. In the north X comes first, and in the south Y does. So neither
-- attribute shows a gap on its own.
--
-- WITH reviews AS (
--     SELECT *, CASE WHEN item_id < 100 THEN 'north' ELSE 'south' END AS city,
--         CASE WHEN (item_id < 100) = (position = 1) THEN 'X' ELSE 'Y' END AS side
--     FROM range(200) AS items (item_id), range(1, 3) AS t (position)
-- )
-- SELECT condition, exposure_lift, searched FROM rfair_discover('reviews', ['side', 'city']) ORDER BY ALL LIMIT 1;
--
--   condition                          exposure_lift  searched
--   "side" = 'X' AND "city" = 'north'  1.226          8
{% import 'api/interface.jinja' as interface %}
{% set options = (interface.list_options + interface.verdict_options + ['depth', 'max_results'])
    | reject('in', ['utility', 'max_groups', 'slice_by']) | list %}
{% set supplied = dict(interface.ungrouped, attributes='_rfair_groupings(attributes)') %}
CREATE OR REPLACE MACRO rfair_discover(
    source, attributes,
    {{ parameters(options) }}
) AS TABLE
{{ interface.measure('discovery', options, supplied, '_rfair_attributes(attributes)') }};

COMMENT ON MACRO TABLE rfair_discover IS 'The subgroups whose exposure stands out, among all that some attributes make'; -- noqa: PRS
