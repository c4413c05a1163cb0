-- One order's summary beside the utility that it delivers: the mean utility of what readers see,
-- weighted by attention, and its share of what the best order for utility would deliver.
{% import 'fragments.jinja' as fragments %}
WITH _rfair_curve AS MATERIALIZED (
    SELECT * FROM _rfair_attention(
        {{ placed | literal }}, {{ attention | literal }}, {{ top_k | literal }}, 'attention', 'top_k'
    )
),

_rfair_reviews AS (
    SELECT
        item_id,
        position,
        coalesce(utility, 0) AS worth,
        row_number() OVER (PARTITION BY item_id ORDER BY coalesce(utility, 0) DESC) AS best_position
    FROM {{ placed }}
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
),

_rfair_utilities AS (
    SELECT
        results.query,
        {% set delivered = 'sum(results.weight * lists.delivered)' %}
        {{ fragments.ratio(delivered, 'sum(results.weight * lists.exposure)') }} AS utility_seen,
        {{ fragments.ratio(delivered, 'greatest(sum(results.weight * lists.attainable), 0)') }} AS utility_share
    FROM _rfair_lists AS lists
    INNER JOIN {{ weights }} AS results ON lists.item_key = results.item_key
    WHERE {{ has_utility | literal }}
    GROUP BY results.query
)

SELECT
    {{ order_by | literal }} AS order_by,
    summary.* EXCLUDE ({{ fragments.measures | join(', ') }}),
    utilities.utility_seen,
    utilities.utility_share
FROM ({{ summary }}) AS summary
LEFT JOIN _rfair_utilities AS utilities ON summary.query IS NOT DISTINCT FROM utilities.query
ORDER BY summary.group_by, summary.query, summary.group_name
