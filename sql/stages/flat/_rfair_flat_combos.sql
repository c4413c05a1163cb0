-- The seven ways to reduce the groups' values to one. All are undefined if any group's value is.
-- A ratio to 0 is left infinite or NaN.
--
-- by_group:  scope  metric  value
--            0      EXP     1
--            0      EXP     4
--
-- SELECT combo, value FROM _rfair_flat_combos('by_group') LIMIT 3;
--
--   combo        value
--   MinMaxRatio  0.25
--   MaxMinRatio  4.0
--   MaxMinDiff   3.0
{% from 'stages/flat/metrics.jinja' import combos %}
CREATE OR REPLACE MACRO _rfair_flat_combos(by_group) AS TABLE
WITH _rfair_deviations AS (
    SELECT
        scope,
        metric,
        value,
        value - avg(value) OVER (PARTITION BY scope, metric) AS deviation
    FROM query_table(by_group)
),

_rfair_combined AS (
    SELECT
        scope,
        metric,
        count(value) = count(*) AS is_defined,
        unnest({{ combos | list }}) AS combo,
        unnest([
            {{ combos.values() | join(',\n            ') }}
        ]) AS value
    FROM _rfair_deviations
    GROUP BY scope, metric
)

SELECT
    scope,
    metric,
    combo,
    CASE WHEN is_defined THEN value END AS value
FROM _rfair_combined;
