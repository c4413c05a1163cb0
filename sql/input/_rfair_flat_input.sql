-- The source of a flat metric under fixed names, read and checked as for every other measure:
-- scope, ranking_id, position, candidate_id, group_name, utility, clicks, exposure, is_shown.
-- With `from_pool`, a row's group is its candidate's in `pool`, or NULL if it is not there.
{% import 'fragments.jinja' as fragments %}
{% import 'api/door.jinja' as door %}
{% set supplied = dict(
    door.derived, item_id='ranking_id', query_rows='NULL', carried=door.carried(['candidate_id', 'clicks'])
) %}
{% set ranking = chain('ranked', door.input_options, supplied) %}
CREATE OR REPLACE MACRO _rfair_flat_input(
    source, group_by, ranking_id, reviewers, reviewer_id, reviewers_key, order_by, utility,
    max_groups, top_k, attention, candidate_id, clicks, pool, from_pool, per_ranking
) AS TABLE
WITH {{ ranking.ctes }},

_rfair_flat_ranked AS NOT MATERIALIZED (
    SELECT * FROM {{ ranking.call }}
)

SELECT
    CASE WHEN per_ranking THEN ranked.item_id END AS scope,
    ranked.item_id AS ranking_id,
    ranked.position,
    ranked.candidate_id,
    CASE WHEN from_pool THEN members.group_name ELSE ranked.group_name END AS group_name,
    ranked.utility,
    ranked.clicks::DOUBLE AS clicks,
    curve.exposure,
    curve.shown AS is_shown
FROM _rfair_flat_ranked AS ranked
INNER JOIN _rfair_attention('_rfair_flat_ranked', attention, top_k, 'attention', 'top_k') AS curve
    ON ranked.position = curve.position
LEFT JOIN query_table(pool) AS members
    ON {{ fragments.key_text('ranked.candidate_id') }} = members.candidate_key;
