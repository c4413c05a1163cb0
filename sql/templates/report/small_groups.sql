-- The groups that may be one person. A review with no reviewer counts as one, as does each that is on no page.
-- Equal groups are numbered by a hash, as the order of their labels would say something of those.
WITH _rfair_in_hand AS (
    SELECT
        group_by,
        group_name,
        count(*) - count(DISTINCT reviewer) - count(*) FILTER (reviewer IS NULL) AS repeats
    FROM {{ grouped_reviews }}
    GROUP BY group_by, group_name
)

SELECT
    group_by,
    group_name,
    row_number() OVER (PARTITION BY group_by ORDER BY sum(written) DESC, md5(group_name) ASC) AS number
FROM {{ item_rows }}
FULL JOIN _rfair_in_hand USING (group_by, group_name)
GROUP BY group_by, group_name
HAVING
    coalesce(sum(written), 0) - coalesce(max(repeats), 0) < {{ fewest }}
    OR regexp_matches(group_name, '\S@\S+\.\w')
