-- rankings:  ranking_id  position  team
--            1           1         A
--            1           2         B
--            1           3         A
--
-- FROM rfair_group_metrics('rankings', 'team', metric := ['EXP', 'ARP']);
--
--   metric  group_name  value
--   EXP     A           0.75
--   EXP     B           0.63
--   ARP     A           0.5
--   ARP     B           0.5
{% import 'api/flat.jinja' as steps %}
{% import 'stages/flat/metrics.jinja' as metrics %}
{% from 'api/flat_choosing.jinja' import no_values, union_of, wants %}
{% set by_topic = {
    '_rfair_flat_skews': wants('group', ['Skew']),
    '_rfair_flat_prefix_gaps': wants('group', metrics.of_prefixes),
} %}
CREATE OR REPLACE MACRO rfair_group_metrics(
    source, group_by,
    {{ parameters(steps.options) }}
) AS TABLE
WITH {{ steps.inputs('group') }},

{{ steps.by_group('group') }},

_rfair_flat_skews AS (
    SELECT
        topic,
        'Skew' AS metric,
        group_name,
        skew AS value
    FROM _rfair_flat_shown_shares('_rfair_flat_seen', '_rfair_flat_targets')
),

_rfair_flat_prefix_gaps AS (
    SELECT * FROM _rfair_flat_rnd('_rfair_flat_counted')
),

_rfair_flat_by_topic AS (
    {{ union_of(no_values, by_topic) }}
),

-- Every group has a row, even if no ranking gives it a value.
_rfair_flat_means AS (
    SELECT
        scope,
        blanks.metric,
        group_name,
        NULL AS value
    FROM _rfair_flat_sizes
    SEMI JOIN _rfair_flat_topics USING (scope)
    CROSS JOIN unnest({{ metrics.only_by_group }}) AS blanks (metric)
    UNION ALL BY NAME
    SELECT * FROM _rfair_flat_mean('_rfair_flat_by_topic', '_rfair_flat_topics')
),

_rfair_flat_values AS (
    {{ union_of('FROM _rfair_flat_by_group', {'_rfair_flat_means': wants('group', metrics.only_by_group)}) }}
),

_rfair_flat_result AS (
    SELECT
        scope,
        measured.metric,
        group_name,
        max(value) AS value,
        wanted.place,
        group_name AS place_within
    FROM _rfair_flat_values AS measured
    INNER JOIN _rfair_flat_wanted AS wanted ON measured.metric = wanted.metric
    GROUP BY scope, measured.metric, group_name, wanted.place
),

{{ steps.result('metric, group_name') }};

COMMENT ON MACRO TABLE rfair_group_metrics IS 'The fairness metrics of flat rankings, for each group'; -- noqa: PRS
