-- For each length, the items that hold so many reviews: length, item_count, and how many of them are
-- `declared` whole. `published` sums the review_count of those that have one, and `held` their reviews.
-- An item with snapshots has the length of its longest list.
-- Stage: by item
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_held_sums(lengths, counted_items, counted_key, review_count) AS TABLE
WITH _rfair_longest AS (
    SELECT
        {{ fragments.key_text('item_id') }} AS item_key,
        max(length) AS length,
        max(fetched) AS fetched,
        max(stored_count) AS stored_count,
        bool_and(is_declared) AS is_declared
    FROM query_table(lengths)
    GROUP BY item_id
),

_rfair_counted AS (
    SELECT
        longest.*,
        coalesce(counts._rfair_count, longest.stored_count) AS in_all
    FROM _rfair_longest AS longest
    LEFT JOIN query(
        'FROM ' || _rfair_review_counts_sql(_rfair_scan_sql(counted_items::VARCHAR), counted_key, review_count)
    ) AS counts
        ON longest.item_key = counts._rfair_key
)

SELECT
    fetched AS length,
    count(*)::DOUBLE AS item_count,
    count(CASE WHEN is_declared THEN 1 END)::DOUBLE AS declared,
    coalesce(sum(in_all), 0) AS published,
    sum(CASE WHEN in_all IS NULL THEN 0 ELSE counted.length END)::DOUBLE AS held
FROM _rfair_counted AS counted
GROUP BY fetched;
