-- IAA: the gap between each candidate's total exposure and total utility, summed. A row with a
-- NULL candidate_id is a candidate of its own.
--
-- shown:  scope  candidate_id  exposure  utility
--         0      a             1.0       0.8
--         0      b             0.5       0.8
--         0      b             1.0       0.8
--
-- FROM _rfair_flat_iaa('shown');
--
--   scope  iaa
--   0      0.30
CREATE OR REPLACE MACRO _rfair_flat_iaa(shown) AS TABLE
WITH _rfair_surpluses AS (
    SELECT
        scope,
        sum(exposure - utility) AS surplus
    FROM query_table(shown)
    WHERE candidate_id IS NOT NULL
    GROUP BY scope, candidate_id
    UNION ALL
    SELECT
        scope,
        exposure - utility AS surplus
    FROM query_table(shown)
    WHERE candidate_id IS NULL
)

SELECT
    scope,
    sum(abs(surplus)) AS iaa
FROM _rfair_surpluses
GROUP BY scope;
