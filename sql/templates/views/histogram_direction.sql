-- Raises if a list of numbers runs from the highest value down, as sites print it. The pages tell: read the wrong
-- way, they hold more reviews of some value than the histogram has.
{% import 'fragments.jinja' as fragments %}
WITH _rfair_both_ways AS (
    SELECT
        *,
        list(total) OVER (
            PARTITION BY item_id, rfair_snapshot ORDER BY number DESC
            ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
        ) AS reversed
    FROM {{ bars }}
    WHERE is_by_place
),

_rfair_held_values AS (
    SELECT
        {{ fragments.key_text('_rfair_item') }} AS item_id,
        {{ fragments.key_text('_rfair_snapshot') }} AS rfair_snapshot,
        try_cast(_rfair_carried_kind AS DOUBLE) AS number,
        count(*) AS held
    FROM ({{ held }})
    GROUP BY ALL
)

SELECT
    error(
        'The histogram seems to run from the highest value down: read so, it fits the pages far better. '
        || 'A list counts the values 1, 2, …, so turn it round, as in stars=list_reverse(counts).'
    ) AS fault
FROM _rfair_both_ways
INNER JOIN _rfair_held_values USING (item_id, rfair_snapshot, number)
HAVING sum(greatest(0, held - total)) >= 5 + 4 * sum(greatest(0, held - reversed[number::INTEGER]))
