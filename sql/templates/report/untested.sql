-- The groupings in which no row of a table of verdicts was tested, with what tells why.
SELECT
    group_by,
    count(DISTINCT group_name) AS group_count,
    min(group_name) AS group_name,
    bool_and(verdict = 'too few') AS are_too_few
FROM ({{ verdicts }})
GROUP BY group_by
HAVING bool_or(p_adjusted IS NOT NULL OR {{ also_tested }}) IS NOT TRUE
ORDER BY group_by
