-- Each list with the reviews that are `held`, the sum of its totals (`ratings`), how many are `written` reviews, and
-- their share, `with_text`. The last three are NULL for a list without totals, or without a count if others have one.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_total_lists(total_rows, lengths) AS TABLE
WITH _rfair_list_totals AS (
    SELECT
        item_key,
        snapshot_key,
        fsum(total) AS ratings,
        CASE WHEN sum(count(review_count)) OVER () = 0 THEN floor(ratings + 0.5) ELSE max(review_count) END AS written
    FROM query_table(total_rows)
    GROUP BY item_key, snapshot_key
    HAVING {{ fragments.unless(
        'min(review_count) < max(review_count)', "concat('The totals of item ', item_key, ' differ in their review_count.')"
    ) }}
    QUALIFY ratings > 0 AND written IS NOT NULL
),

_rfair_keyed_lists AS (
    SELECT
        item_id,
        snapshot,
        length AS held,
        {{ fragments.key_text('item_id') }} AS own_key,
        {{ fragments.key_text('snapshot') }} AS own_snapshot
    FROM query_table(lengths)
)

SELECT
    lists.* EXCLUDE (own_snapshot),
    published.*,
    CASE WHEN ratings > written + 0.5 THEN written / ratings WHEN ratings > 0 THEN 1 END AS with_text
FROM _rfair_keyed_lists AS lists
LEFT JOIN _rfair_list_totals AS published
    ON lists.own_key = published.item_key AND lists.own_snapshot = coalesce(published.snapshot_key, lists.own_snapshot);
