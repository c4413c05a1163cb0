-- Each of 100 items shows an X above a Y. Here every review is drawn and labelled, so the lifts are the summary's.
--
-- WITH reviews AS (
--     SELECT *, item_id || side AS review_id
--     FROM range(100) AS items (item_id), (VALUES (1, 'X'), (2, 'Y')) AS t (position, side)
-- ),
-- labels AS (SELECT * REPLACE (side AS label) FROM rfair_sample('reviews', 200))
-- SELECT group_name, labelled, exposure_lift, verdict FROM rfair_estimate('reviews', 'labels', 'label');
--
--   group_name  labelled  exposure_lift  verdict
--   X           100       1.226          over-exposed
--   Y           100       0.774          under-exposed
{% import 'api/interface.jinja' as interface %}
{% set options = interface.sample_options + ['complete', 'alpha', 'min_effect'] %}
{% set supplied = dict(interface.ungrouped, labels='labels', asked='_rfair_groupings(group_by)') %}
CREATE OR REPLACE MACRO rfair_estimate(
    source, labels, group_by,
    {{ parameters(options) }}
) AS TABLE
{{ interface.measure('estimation', options, supplied, interface.review_key) }};

COMMENT ON MACRO TABLE rfair_estimate IS 'The lift of each group among all reviews, from the labels of a sample'; -- noqa: PRS
