-- TrecAWRF, MinSkew and MaxSkew of each ranking: topic, metric, value.
-- An absent group's skew is the least, -inf, and that of one without a target the greatest.
{% from 'stages/flat/metrics.jinja' import x_ln %}
{% set middle = '(heeded_share + target_share) / 2' %}
CREATE OR REPLACE MACRO _rfair_flat_target_gaps(shares) AS TABLE
SELECT
    topic,
    unnest(['TrecAWRF', 'MinSkew', 'MaxSkew']) AS metric,
    unnest([
        1 - sum({{ x_ln('heeded_share', middle) }} + {{ x_ln('target_share', middle) }}) / 2,
        CASE WHEN min(share) > 0 THEN min(skew) END,
        CASE WHEN min(target_share) > 0 THEN max(skew) END
    ]) AS value
FROM query_table(shares)
GROUP BY topic, ranking_id;
