-- The rows of rfair_metrics for each slice, with a NULL query_key. A metric that is a mean over queries also has
-- a row for each query that the slice answers.
{% import 'api/flat.jinja' as steps %}
{% import 'api/flat_summary.jinja' as summary %}
{% from 'api/flat_choosing.jinja' import union_of, wants %}
{% set by_query = {'_rfair_flat_topic_divergences': wants('summary', ['NDKL']) ~ " AND pooling = 'mean'"} %}
CREATE OR REPLACE MACRO _rfair_flat_run_values(
    source, group_by,
    {{ parameters(steps.options + ['combo']) }}
) AS TABLE
WITH {{ summary.values() }},

_rfair_flat_aimed_by_topic AS NOT MATERIALIZED (
    SELECT * REPLACE (topic AS scope) FROM _rfair_flat_aimed
),

_rfair_flat_topic_divergences AS (
    SELECT
        scope AS topic,
        'NDKL' AS metric,
        ndkl AS value
    FROM _rfair_flat_ndkl('_rfair_flat_aimed_by_topic', pooling)
),

_rfair_flat_each_sample AS (
    {{ union_of('FROM _rfair_flat_by_topic', by_query) }}
),

_rfair_flat_answered AS (
    SELECT DISTINCT
        topic,
        topic AS scope,
        slice,
        query_key
    FROM _rfair_flat_rankings AS rankings
    WHERE is_counted AND rankings.ranking_id IS NOT NULL
),

_rfair_flat_slices AS (
    SELECT DISTINCT
        scope,
        slice
    FROM _rfair_flat_rankings
)

SELECT -- noqa: AM07
    slice,
    measured.*
FROM _rfair_flat_result AS measured
INNER JOIN _rfair_flat_slices USING (scope)
UNION ALL BY NAME
SELECT
    slice,
    query_key,
    means.metric,
    value
FROM _rfair_flat_mean('_rfair_flat_each_sample', '_rfair_flat_answered') AS means
INNER JOIN _rfair_flat_answered USING (scope)
SEMI JOIN _rfair_flat_wanted AS wanted ON means.metric = wanted.metric
UNION ALL BY NAME
-- DuckDB skips a join that has an empty side. This has no row, and runs the checks.
SELECT place FROM _rfair_flat_wanted
WHERE place < 1;
