-- The attention that each reviewer `got` and is `due`, whatever the grouping.
-- `context` numbers the pairs of a slice and a query. Only Python runs this: its ranking has the
-- `item` of `item_numbers`, which is a faster key than the id.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
{% set same_list = 'reviews.item = lists.item AND (NOT has_snapshots OR reviews.snapshot = lists.snapshot)' %}
CREATE OR REPLACE MACRO _rfair_reviewer_totals(exposed_ranking, weights, item_numbers, has_snapshots) AS TABLE
WITH _rfair_context_lists AS MATERIALIZED (
    SELECT
        slice,
        item,
        snapshot,
        weight,
        due,
        dense_rank() OVER (ORDER BY slice, query)::INTEGER AS context
    FROM query_table(weights)
    INNER JOIN query_table(item_numbers) USING (item_id)
),

-- Queries that order the same items give dues that differ by a factor. So one, their `model`, sums every review.
_rfair_contexts AS MATERIALIZED (
    SELECT
        context,
        first_value(context) OVER same_items AS model,
        {{ fragments.ratio_or_0('fsum(due)', 'first_value(fsum(due)) OVER same_items') }} AS factor
    FROM _rfair_context_lists
    GROUP BY slice, context
    WINDOW same_items AS (PARTITION BY slice, sum(hash(item)) ORDER BY fsum(due) DESC, context ASC)
),

_rfair_marked_lists AS MATERIALIZED (
    SELECT
        lists.*,
        context = model AS is_model
    FROM _rfair_context_lists AS lists
    INNER JOIN _rfair_contexts USING (context)
),

_rfair_model_totals AS (
    SELECT
        lists.context AS model,
        reviews.reviewer,
        sum(lists.weight * reviews.exposure) AS got,
        sum(lists.due) AS due,
        count(*)::DOUBLE AS reviews
    FROM query_table(exposed_ranking) AS reviews
    -- On one small integer, the join is a look-up in an array.
    INNER JOIN _rfair_marked_lists AS lists ON {{ same_list }}
    WHERE lists.is_model
    GROUP BY lists.context, reviews.reviewer
),

-- The others need only the reviews that readers reach.
_rfair_reached_totals AS (
    SELECT
        lists.context,
        reviews.reviewer,
        sum(lists.weight * reviews.exposure) AS got
    FROM query_table(exposed_ranking) AS reviews
    INNER JOIN _rfair_marked_lists AS lists ON {{ same_list }}
    WHERE NOT lists.is_model AND lists.weight * reviews.exposure > 0 AND lists.weight > 0
    GROUP BY lists.context, reviews.reviewer
)

SELECT
    context,
    reviewer,
    CASE WHEN context = model THEN totals.got ELSE coalesce(reached.got, 0) END AS got,
    contexts.factor * totals.due AS due,
    totals.reviews
FROM _rfair_model_totals AS totals
INNER JOIN _rfair_contexts AS contexts USING (model)
LEFT JOIN _rfair_reached_totals AS reached USING (context, reviewer);
