-- IAA: the gap between each candidate's total exposure and total utility, summed.
--
--   shown: scope, candidate_id (NULL makes a row a candidate of its own), exposure, utility
--
-- For the rankings a b and b a, with every utility 0.8:
--   FROM _rfair_flat_iaa('shown');
--   0.062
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
