-- The groups that may be one person. A review with no reviewer counts as one.
-- Equal groups are numbered by a hash, as the order of their labels would say something of those.
SELECT
    group_by,
    group_name,
    row_number() OVER (PARTITION BY group_by ORDER BY count(*) DESC, md5(group_name) ASC) AS number
FROM {{ grouped_reviews }}
GROUP BY group_by, group_name
HAVING
    count(DISTINCT reviewer) + count(*) - count(reviewer) < {{ fewest }}
    OR regexp_matches(group_name, '\S@\S+\.\w')
