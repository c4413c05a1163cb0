-- Each of 100 items shows its long reviews first. X writes more of those, and has no other advantage.
--
-- WITH reviews AS (
--     SELECT item_id, position, position <= 2 AS is_long,
--         CASE WHEN (item_id + position) % 4 < CASE WHEN is_long THEN 3 ELSE 1 END THEN 'X' ELSE 'Y' END AS side
--     FROM range(100) AS items (item_id), range(1, 5) AS t (position)
-- )
-- SELECT group_name, review_lift, unexplained, verdict
-- FROM rfair_explain('reviews', 'side', 'is_long', complete := true);
--
--   group_name  review_lift  unexplained  verdict
--   X           1.137        0.000        no evidence
--   Y           0.863        0.000        no evidence
{% import 'api/interface.jinja' as interface %}
{% set options = interface.attention_options + interface.verdict_options %}
CREATE OR REPLACE MACRO rfair_explain(
    source, group_by, given,
    {{ parameters(options) }}
) AS TABLE
{{ interface.measure(
    'explanation', options, {'covariates': 'len(_rfair_groupings(given))', 'with_wre': 'FALSE'},
    '_rfair_covariates(given)'
) }};

COMMENT ON MACRO TABLE rfair_explain IS 'The part of each gap that one or two covariates do not account for'; -- noqa: PRS
