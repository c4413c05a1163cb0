-- reviews:  100 items, each of which shows an X above a Y
--
-- SELECT group_name, exposure_lift, chance_low, chance_high, verdict
-- FROM rfair_summary('reviews', 'side');
--
--   group_name  exposure_lift  chance_low  chance_high  verdict
--   X           1.226          0.956       1.044        over-exposed
--   Y           0.774          0.956       1.044        under-exposed
{% import 'options.jinja' as options %}
CREATE OR REPLACE MACRO rfair_summary(
    source, group_by,
    queries := NULL,
    {{ options.input_options() }},
    {{ options.attention_options() }},
    {{ options.query_options() }},
    with_wre := TRUE,
    alpha := 0.05,
    min_effect := 0.05,
    min_reviews := 20
) AS TABLE
WITH _rfair_no_queries AS (
    SELECT
        '' AS query,
        '' AS item_id,
        1 AS position
    WHERE FALSE
),

_rfair_given_weights AS MATERIALIZED (
    SELECT * FROM _rfair_query_weights(coalesce(queries, '_rfair_no_queries'), item_attention, top_items)
),

{{ options.ranked_reviews(only_items="CASE WHEN queries IS NULL THEN NULL ELSE '_rfair_given_weights' END") }},

_rfair_measured AS MATERIALIZED (
    SELECT * FROM _rfair_item_rows('_rfair_ranked', attention, top_k, CASE WHEN with_wre THEN '_rfair_wre' END)
),

_rfair_weights AS MATERIALIZED (
    SELECT * FROM _rfair_given_weights
    UNION ALL BY NAME
    SELECT * FROM _rfair_every_item('_rfair_measured')
    WHERE CASE
        WHEN queries IS NOT NULL THEN FALSE
        WHEN top_items IS NULL THEN TRUE
        ELSE error('top_items cuts the items of a query, and there is no query. Give one, or leave top_items out.')
    END
),

_rfair_summed AS MATERIALIZED (
    SELECT * FROM _rfair_query_sums('_rfair_measured', '_rfair_weights')
)

SELECT * FROM _rfair_summary_table(
    '_rfair_summed', '_rfair_weights', "normalize", alpha, min_effect, min_reviews
);

COMMENT ON MACRO TABLE rfair_summary IS 'Exposure lift of each group, its parts, and whether it is more than chance'; -- noqa: PRS
