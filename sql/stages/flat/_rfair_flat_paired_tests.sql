-- The table of rfair_compare_runs: Student's paired t-test over the queries that a run and the baseline both answer.
-- Both values are then means over those queries. Without any, they are those of the whole runs.
{% import 'fragments.jinja' as fragments %}
{% from 'stages/ask/baseline.jinja' import baseline_check %}
{% from 'stages/test/verdict.jinja' import holm %}
CREATE OR REPLACE MACRO _rfair_flat_paired_tests(run_values, baseline) AS TABLE
WITH RECURSIVE _rfair_runs AS (
    SELECT
        *,
        slice = {{ fragments.label('baseline') }} AS is_baseline
    FROM query_table(run_values)
),

{{ baseline_check('_rfair_runs', 'compare_runs') }},

_rfair_pairs AS (
    SELECT
        run.*,
        base.value AS baseline_value,
        -- The order of a sum must not pass for a difference.
        CASE WHEN abs(run.value - base.value) < 1e-12 THEN 0 ELSE run.value - base.value END AS difference,
        difference * _rfair_flat_direction(run.metric, run.combo) AS gain
    FROM _rfair_runs AS run
    LEFT JOIN _rfair_runs AS base
        ON base.is_baseline AND {{ fragments.same('run', 'base', ['metric', 'combo', 'query_key']) }}
    WHERE NOT run.is_baseline AND (run.query_key IS NULL OR base.is_baseline)
),

-- A NULL value is an infinite one, and leaves no mean.
_rfair_paired AS MATERIALIZED (
    SELECT
        slice,
        metric,
        count(*) AS queries,
        count(*) FILTER (gain > 0) AS wins,
        count(*) FILTER (gain < 0) AS losses,
        {% for name in ['value', 'baseline_value', 'difference'] %}
        CASE WHEN count({{ name }}) = count(*) THEN avg({{ name }}) END AS mean_{{ name }},
        {% endfor %}
        stddev_samp(difference) / sqrt(count(*)) AS standard_error
    FROM _rfair_pairs
    WHERE query_key IS NOT NULL
    GROUP BY slice, metric
),

-- Newton's method, from the approximate quantile to the exact one.
_rfair_quantiles (df, step, quantile) AS (
    SELECT DISTINCT
        queries - 1e0 AS df,
        0 AS step,
        _rfair_t_quantile(queries - 1e0) AS quantile
    FROM _rfair_paired
    WHERE queries > 1
    UNION ALL
    SELECT
        df,
        step + 1 AS step,
        quantile + (_rfair_exact_t_p(quantile, df) - 0.05) / 2 * sqrt(df * pi())
        * exp(lgamma(df / 2) - lgamma((df + 1) / 2)) * (1 + quantile ** 2 / df) ** ((df + 1) / 2) AS quantile
    FROM _rfair_quantiles
    WHERE step < 7
),

_rfair_tested AS (
    SELECT
        _rfair_paired.*,
        quantile * standard_error AS half,
        row_number() OVER () AS test,
        CASE
            WHEN standard_error > 0 THEN _rfair_exact_t_p(mean_difference / standard_error, df)
            WHEN standard_error = 0 AND mean_difference != 0 THEN 0
        END AS p_value
    FROM _rfair_paired
    LEFT JOIN _rfair_quantiles ON df = queries - 1 AND step = 7
),

{{ holm('_rfair_tested') }}

SELECT
    slice,
    metric,
    combo,
    {% for name in ['value', 'baseline_value', 'difference'] %}
    CASE WHEN queries > 0 THEN mean_{{ name }} WHEN isfinite({{ name }}) THEN {{ name }} END AS {{ name }},
    {% endfor %}
    mean_difference - half AS difference_low,
    mean_difference + half AS difference_high,
    queries,
    wins,
    losses,
    p_value,
    p_adjusted
FROM _rfair_baseline_check AS checked
LEFT JOIN _rfair_pairs ON checked.is_valid AND query_key IS NULL
LEFT JOIN _rfair_adjusted USING (slice, metric)
WHERE checked.is_valid AND metric IS NOT NULL
ORDER BY scope ASC, place ASC, place_within ASC;
