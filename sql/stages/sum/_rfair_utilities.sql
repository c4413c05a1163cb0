-- The mean utility of what readers see under each query, weighted by attention, and its share of
-- what the best order for utility would deliver. A NULL utility counts as 0.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_utilities(exposed_ranking, positions, weights, attention, top_k, has_utility) AS TABLE
WITH _rfair_reviews AS (
    SELECT
        *,
        coalesce(utility, 0) AS worth,
        row_number() OVER (PARTITION BY item_id, snapshot ORDER BY coalesce(utility, 0) DESC) AS best_position
    FROM query_table(exposed_ranking)
),

_rfair_delivered AS (
    SELECT
        reviews.item_id,
        reviews.snapshot,
        sum(reviews.exposure * reviews.worth) AS delivered,
        sum(best.exposure * reviews.worth) AS attainable
    FROM _rfair_reviews AS reviews
    INNER JOIN _rfair_attention(positions, attention, top_k, 'attention', 'top_k') AS best
        ON reviews.best_position = best.position
    GROUP BY reviews.item_id, reviews.snapshot
)

SELECT
    lists.slice,
    lists.query,
    {% set delivered = 'sum(lists.weight * utilities.delivered)' %}
    {{ fragments.ratio(delivered, 'sum(lists.weight * lists.t)') }} AS utility_seen,
    {{ fragments.ratio(delivered, 'greatest(sum(lists.weight * utilities.attainable), 0)') }} AS utility_share
FROM _rfair_delivered AS utilities
INNER JOIN query_table(weights) AS lists USING (item_id, snapshot)
WHERE has_utility
GROUP BY lists.slice, lists.query;
