-- The rows of `tests`, with the depth to which they count.
-- Stage: overall, at each depth
CREATE OR REPLACE MACRO _rfair_shallow_tests(tests, top_k) AS TABLE
SELECT
    *,
    top_k::INTEGER AS depth
FROM query_table(tests);
