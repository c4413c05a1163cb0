-- The mean utility of what readers see under each query, weighted by attention, and its share of
-- what the best order for utility would deliver. A NULL utility counts as 0.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_utilities(placed, weights, attention, top_k, has_utility) AS TABLE
WITH _rfair_curve AS MATERIALIZED (
    SELECT * FROM _rfair_attention(placed, attention, top_k, 'attention', 'top_k')
),

_rfair_reviews AS (
    SELECT
        item_id,
        position,
        coalesce(utility, 0) AS worth,
        row_number() OVER (PARTITION BY item_id ORDER BY coalesce(utility, 0) DESC) AS best_position
    FROM query_table(placed)
),

_rfair_lists AS (
    SELECT
        {{ fragments.key_text('reviews.item_id') }} AS item_key,
        sum(actual.exposure) AS exposure,
        sum(actual.exposure * reviews.worth) AS delivered,
        sum(best.exposure * reviews.worth) AS attainable
    FROM _rfair_reviews AS reviews
    INNER JOIN _rfair_curve AS actual ON reviews.position = actual.position
    INNER JOIN _rfair_curve AS best ON reviews.best_position = best.position
    GROUP BY reviews.item_id
)

SELECT
    results.query,
    {% set delivered = 'sum(results.weight * lists.delivered)' %}
    {{ fragments.ratio(delivered, 'sum(results.weight * lists.exposure)') }} AS utility_seen,
    {{ fragments.ratio(delivered, 'greatest(sum(results.weight * lists.attainable), 0)') }} AS utility_share
FROM _rfair_lists AS lists
INNER JOIN query_table(weights) AS results ON lists.item_key = results.item_key
WHERE has_utility
GROUP BY results.query;
