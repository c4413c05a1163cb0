-- A 95% interval and a p-value for each of `effects`, which has estimate and effect. `variances` has a row
-- for each test of an estimate, with its variance and df. The largest p-value and the widest interval hold.
CREATE OR REPLACE MACRO _rfair_t_test(effects, variances) AS TABLE
WITH _rfair_studentised AS (
    SELECT
        estimate,
        max(_rfair_t_quantile(tried.df) * sqrt(tried.variance)) AS half,
        min(CASE
            WHEN tried.variance > 1e-24 THEN _rfair_t_tail(measured.effect / sqrt(tried.variance), tried.df)
        END) AS tail
    FROM query_table(effects) AS measured
    INNER JOIN query_table(variances) AS tried USING (estimate)
    GROUP BY estimate
)

SELECT
    measured.*,
    measured.effect - tried.half AS low,
    measured.effect + tried.half AS high,
    CASE WHEN tried.tail IS NOT NULL THEN least(1, _rfair_erfc(tried.tail)) END AS p_value
FROM query_table(effects) AS measured
LEFT JOIN _rfair_studentised AS tried USING (estimate);
