-- In each of 100 lists of 20, X wrote every other review, and one of them always comes first.
--
-- WITH reviews AS (
--     SELECT *, CASE WHEN position = 1 OR (position > 2 AND (position + item_id) % 2 = 0) THEN 'X' ELSE 'Y' END AS side
--     FROM range(100) AS items (item_id), range(1, 21) AS t (position)
-- )
-- SELECT depth, shown::INT AS shown, expected::INT AS expected, exposure_lift, verdict
-- FROM rfair_profile('reviews', 'side', complete := true) WHERE group_name = 'Y';
--
--   depth  shown  expected  exposure_lift  verdict
--   1      0      50        0.000          under-exposed
--   3      150    150       0.827          under-exposed
--   10     500    500       0.919          under-exposed
--   NULL   1000   1000      0.948          under-exposed
{% import 'api/interface.jinja' as interface %}
{% set options =
    (interface.attention_options + interface.total_options + interface.verdict_options)
    | reject('in', ['top_k', 'utility']) | list %}
CREATE OR REPLACE MACRO rfair_profile(
    source, group_by,
    {{ parameters(options) }}
) AS TABLE
{{ interface.measure('profile', options, {'top_k': 'NULL', 'cuts_observed': 'FALSE', 'with_wre': 'FALSE'}) }};

COMMENT ON MACRO TABLE rfair_profile IS 'The lift at the depths 1, 3, 10 and whole lists, with counts of reviews'; -- noqa: PRS
