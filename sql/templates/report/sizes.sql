-- Each group's reviews, and its share of all of them, the largest group first.
SELECT
    group_by,
    group_name,
    sum(written)::BIGINT AS reviews,
    sum(written) / sum(sum(written)) OVER (PARTITION BY group_by) AS share
FROM {{ item_rows }}
GROUP BY group_by, group_name
ORDER BY group_by ASC, share DESC, group_name ASC
