-- For each grouping, the items in which one group's share of attention is furthest above its share
-- of the reviews. Short lists are left out, as any order of a few reviews looks skewed.
{% import 'fragments.jinja' as fragments %}
WITH _rfair_item_groups AS (
    SELECT
        group_by,
        item_id,
        group_name,
        sum(written)::BIGINT AS written,
        sum(exposure) AS exposure
    FROM {{ item_rows }}
    GROUP BY group_by, item_id, group_name
),

_rfair_items AS (
    SELECT
        group_by,
        item_id,
        sum(written)::BIGINT AS item_reviews,
        sum(exposure) AS exposure
    FROM _rfair_item_groups
    GROUP BY group_by, item_id
    HAVING sum(written) >= {{ min_reviews | literal }} AND sum(exposure) > 0
),

_rfair_shares AS (
    SELECT
        cells.group_by,
        {{ fragments.key_text('cells.item_id') }} AS item_key,
        cells.group_name,
        cells.written AS reviews,
        lists.item_reviews,
        cells.written / lists.item_reviews AS review_share,
        cells.exposure / lists.exposure AS exposure_share,
        -- Rounded, so that equal items keep one order however their sums were added up.
        round(exposure_share - review_share, 9) AS excess
    FROM _rfair_item_groups AS cells
    INNER JOIN _rfair_items AS lists ON cells.group_by = lists.group_by AND cells.item_id = lists.item_id
    WHERE excess > 0
)

SELECT * FROM _rfair_shares
QUALIFY row_number() OVER (PARTITION BY group_by ORDER BY excess DESC, item_key ASC, group_name ASC) <= {{ most }}
ORDER BY group_by ASC, excess DESC, item_key ASC, group_name ASC
