-- How often the guess agrees with the labels. It `speaks_alike` if it uses their words. Otherwise, a guess stands for
-- the commonest label among the other reviews that have it.
WITH _rfair_pairs AS (
    SELECT
        group_by,
        guess,
        count(*) AS n,
        _rfair_folded(guess) = _rfair_folded(group_name) AS is_same,
        coalesce(max(n) OVER (
            PARTITION BY group_by, guess ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW
        ), 0) AS rival
    FROM {{ used_labels }}
    WHERE group_name IS NOT NULL
    GROUP BY group_by, guess, group_name
)

SELECT
    group_by,
    sum(n) AS labelled,
    bool_or(is_same) AS speaks_alike,
    CASE
        WHEN speaks_alike THEN sum(n * is_same::INTEGER) ELSE sum(n * (n - 1 > rival)::INTEGER)
    END / labelled AS share,
    (
        SELECT count(*) FROM {{ used_labels }} AS used
        WHERE used.group_by = _rfair_pairs.group_by AND used.group_name IS NULL
    ) AS blanks
FROM _rfair_pairs
GROUP BY group_by
ORDER BY group_by
