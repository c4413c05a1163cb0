-- reviews:  B1 shows X Y X Y, and B2 shows Y Y X X      queries:  query  item_id  position
--                                                                 Q      B1       1
--                                                                 Q      B2       2
-- FROM rfair_query_fairness('reviews', 'side', 'queries');
--
--   group_by  query  group_name  items  exp_avg  exp_ratio  treat_ratio  wre
--   side      Q      X           2      0.5218   0.6399     NULL         NULL
--   side      Q      Y           2      0.5227   0.6409     NULL         NULL
{% import 'options.jinja' as options %}
CREATE OR REPLACE MACRO rfair_query_fairness(
    source, group_by, queries,
    {{ options.input_options() }},
    {{ options.attention_options() }},
    {{ options.query_options() }},
    with_wre := TRUE
) AS TABLE
WITH _rfair_weights AS MATERIALIZED (
    SELECT results.* FROM _rfair_query_weights(queries, item_attention, top_items) AS results
    WHERE results.shown
),

{{ options.ranked_reviews(only_items="'_rfair_weights'") }},

_rfair_measured AS MATERIALIZED (
    SELECT * FROM _rfair_item_rows('_rfair_ranked', attention, top_k, CASE WHEN with_wre THEN '_rfair_wre' END)
),

_rfair_summed AS (
    SELECT * FROM _rfair_query_sums('_rfair_measured', '_rfair_weights')
)

SELECT * FROM _rfair_query_table('_rfair_summed', '_rfair_weights', "normalize");

COMMENT ON MACRO TABLE rfair_query_fairness IS 'The item-level measures of each group, weighted over the items of each query'; -- noqa: PRS
