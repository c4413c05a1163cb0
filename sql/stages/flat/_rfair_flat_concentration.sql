-- Gini, Coverage and Entropy of the candidates' total exposure: scope, metric, value.
--
-- The n candidates of the catalog are sorted by their total x, so those that have none take the
-- first places and need no row. Gini is then Σ (2·place - n - 1)·x / (n·Σx).
--
-- ranked:  scope  candidate_key  exposure
--          1      a              3
--          1      b              1
--
-- catalog:  candidate_key
--           a
--           b
--           c
--           d
--
-- FROM _rfair_flat_concentration('ranked', 'catalog');
--
--   scope  metric    value
--   1      Gini      0.625
--   1      Coverage  0.5
--   1      Entropy   0.811
{% from 'stages/flat/metrics.jinja' import x_ln %}
CREATE OR REPLACE MACRO _rfair_flat_concentration(ranked, catalog) AS TABLE
WITH _rfair_totals AS (
    SELECT
        scope,
        sum(exposure) AS x
    FROM query_table(ranked)
    GROUP BY scope, candidate_key
),

_rfair_catalog_size AS (
    SELECT count(DISTINCT candidate_key) AS n FROM query_table(catalog)
),

_rfair_sorted AS (
    SELECT
        scope,
        x,
        n,
        n + 1 - row_number() OVER (PARTITION BY scope ORDER BY x DESC) AS place
    FROM _rfair_totals
    CROSS JOIN _rfair_catalog_size
)

SELECT
    scope,
    unnest(['Gini', 'Coverage', 'Entropy']) AS metric,
    unnest([
        sum((2 * place - n - 1) * x) / nullif(n * sum(x), 0),
        count(*) FILTER (x > 0) / nullif(n, 0),
        (ln(CASE WHEN sum(x) > 0 THEN sum(x) END) - sum({{ x_ln('x') }}) / sum(x)) / ln(2)
    ]) AS value
FROM _rfair_sorted
GROUP BY scope, n;
