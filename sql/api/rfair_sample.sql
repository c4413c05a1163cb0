-- Each of 100 items has ten reviews. Those at the top matter most to a lift, so they are the likeliest to be drawn.
--
-- WITH reviews AS (
--     SELECT *, 10 * item_id + position AS review_id FROM range(100) AS items (item_id), range(1, 11) AS t (position)
-- )
-- SELECT count(label) AS labelled, min(chance) AS least, max(chance) AS most FROM rfair_sample('reviews', 200);
--
--   labelled  least  most
--   0         0.164  0.320
{% import 'api/interface.jinja' as interface %}
{% set options = interface.sample_options + ['seed'] %}
{% set supplied = dict(
    interface.ungrouped, size='size', telling='[order_by, position_column, exposure, guess]::VARCHAR[]'
) %}
CREATE OR REPLACE MACRO rfair_sample(
    source, size,
    {{ parameters(options) }}
) AS TABLE
{{ interface.measure('sample', options, supplied, interface.review_key) }};

COMMENT ON MACRO TABLE rfair_sample IS 'A sample of reviews to label, drawn so that few labels estimate a lift well'; -- noqa: PRS
