-- A 95% interval and a p-value for each of `effects`, which has estimate, effect, `least_variance`
-- and `stretch`. Its standard error is `stretch` times the root of the clustered variance of Σψ, or
-- of `least_variance`. `moments` is as _rfair_clustered takes it.
CREATE OR REPLACE MACRO _rfair_t_test(effects, moments) AS TABLE
WITH _rfair_studentised AS (
    SELECT
        measured.*,
        clustered.quantile,
        measured.stretch * sqrt(greatest(clustered.variance, measured.least_variance)) AS error,
        CASE WHEN error > 1e-12 THEN _rfair_t_tail(measured.effect / error, clustered.df) END AS tail
    FROM query_table(effects) AS measured
    LEFT JOIN _rfair_clustered(moments) AS clustered USING (estimate)
)

SELECT
    * EXCLUDE (estimate, least_variance, stretch, quantile, error, tail),
    effect - quantile * error AS low,
    effect + quantile * error AS high,
    CASE WHEN tail IS NOT NULL THEN least(1, _rfair_erfc(tail)) END AS p_value
FROM _rfair_studentised;
