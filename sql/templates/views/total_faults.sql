-- The row of _rfair_coverage, which raises what is wrong with the totals, and the items that have no page.
WITH _rfair_published_rows AS MATERIALIZED (
    SELECT * FROM {{ total_rows }}
),

_rfair_held_lists AS (
    SELECT
        _rfair_item AS item_id,
        _rfair_snapshot AS snapshot,
        count(*) AS length
    FROM ({{ reviews }})
    GROUP BY ALL
),

_rfair_covered_lists AS MATERIALIZED (
    SELECT * FROM _rfair_total_lists('_rfair_published_rows', '_rfair_held_lists')
)

SELECT
    covered.*,
    (
        SELECT count(DISTINCT published.item_key) FROM _rfair_published_rows AS published
        ANTI JOIN _rfair_covered_lists AS lists ON published.item_key = lists.own_key
    ) AS items_without_pages
FROM _rfair_coverage('_rfair_covered_lists', '_rfair_published_rows') AS covered
