-- The rows that would have a disparity if bursts were not allowed for: a grouping's widest.
WITH _rfair_unguarded AS (
    SELECT
        * REPLACE (coalesce(p_without_bursts, p_value) AS p_value),
        exposure_lift - 1 AS effect
    FROM {{ tests }}
)

SELECT judged.*
FROM _rfair_judged(
    '_rfair_unguarded', {{ cut_lists | literal }}, {{ alpha }}, {{ min_effect }}, {{ min_reviews }}
) AS judged
WHERE
    judged.verdict LIKE '%-exposed'
    AND judged.p_without_bursts IS NOT NULL
    AND (judged.group_by, judged.group_name) NOT IN (
        SELECT (told.group_by, told.group_name)
        FROM {{ verdicts }} AS told
        WHERE told.verdict LIKE '%-exposed'
    )
QUALIFY row_number() OVER (
    PARTITION BY judged.group_by
    ORDER BY judged.group_name = 'unknown', abs(judged.exposure_lift - 1) DESC, judged.query ASC, judged.slice ASC
) = 1
ORDER BY judged.group_by
