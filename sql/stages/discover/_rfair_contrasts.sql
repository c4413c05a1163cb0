-- An `estimate` for each lead against the rest of each wider subgroup. One that its own test ruled out needs none.
-- Its test reads all n reviews.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_contrasts(leads, wider_subgroups, tests) AS TABLE
SELECT
    row_number() OVER (ORDER BY chosen.lead, nested.wider)::INTEGER AS estimate,
    chosen.lead,
    subgroup,
    nested.wider,
    round(tested.reviews / tested.review_share) AS n
FROM query_table(leads) AS chosen
INNER JOIN query_table(wider_subgroups) AS nested USING (subgroup)
INNER JOIN query_table(tests) AS tested ON chosen.lead::VARCHAR = tested.group_by
WHERE len(nested.wider) > 0 AND tested.p_value * chosen.searched < 1;
