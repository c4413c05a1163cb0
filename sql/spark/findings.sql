-- A task's part of what is judged over all lists: problem, count, example, and a label's group_by.
-- Ties and labels are passed on as they are, since only all tasks together can tell if they matter.
WITH _rfair_ties AS (
    SELECT
        item_id,
        count(*) AS copies
    FROM _rfair_placed
    WHERE order_key IS NOT NULL
    GROUP BY item_id, order_key
    HAVING copies > 1
)

SELECT
    problem,
    count::BIGINT AS count,
    example
FROM _rfair_warnings('_rfair_placed', {{ groupings | literal }}, {{ has_utility | literal }})
WHERE problem NOT IN ('tied order', 'labels differ only in case')
UNION ALL BY NAME
SELECT
    'reviews' AS problem,
    count(*) AS count
FROM _rfair_placed
UNION ALL BY NAME
SELECT
    'tied order' AS problem,
    sum(copies - 1)::BIGINT AS count,
    'in item ' || min(item_id) AS example
FROM _rfair_ties
UNION ALL BY NAME
SELECT
    'label' AS problem,
    group_by,
    group_name AS example
FROM _rfair_group_names('_rfair_placed', {{ groupings | literal }})
