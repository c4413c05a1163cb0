-- rankings:  ranking_id  position  team
--            1           1         A
--            1           2         B
--            1           3         A
--
-- FROM rfair_metrics('rankings', 'team', metric := ['EXP', 'NDKL'], combo := 'MinMaxRatio');
--
--   metric  combo        value
--   EXP     MinMaxRatio  0.84
--   NDKL    NULL         0.21
{% import 'api/interface.jinja' as interface %}
{% import 'api/flat.jinja' as steps %}
{% import 'stages/flat/metrics.jinja' as metrics %}
{% from 'api/flat_choosing.jinja' import no_values, union_of, wants %}
{% set has_target = '(target IS NOT NULL OR judgments IS NOT NULL OR candidates IS NOT NULL)' %}
{% set by_topic = {
    '_rfair_flat_gains': wants('summary', ['nDCG']),
    '_rfair_flat_expected_alone': wants('summary', metrics.expected),
    '_rfair_flat_expected_in_groups': wants('summary', metrics.group_expected),
    '_rfair_flat_against_target': wants('summary', metrics.of_shares),
} %}
{% set by_scope = {
    '_rfair_flat_combined': wants('summary', metrics.combined),
    '_rfair_flat_divergences': wants('summary', ['NDKL']),
    '_rfair_flat_gaps': wants('summary', ['IAA']),
    '_rfair_flat_spread': wants('summary', metrics.of_catalog),
    '_rfair_flat_means': wants('summary', metrics.by_query),
} %}
CREATE OR REPLACE MACRO rfair_metrics(
    source, group_by,
    {{ parameters(steps.options + ['combo']) }}
) AS TABLE
WITH {{ steps.inputs('summary') }},

{{ steps.by_group('summary') }},

_rfair_flat_combined AS (
    SELECT * FROM _rfair_flat_combos('_rfair_flat_by_group')
),

_rfair_flat_aimed AS NOT MATERIALIZED (
    SELECT
        members.*,
        CASE WHEN {{ has_target }} THEN coalesce(share, 0) END AS target_share
    FROM _rfair_flat_counted AS members
    LEFT JOIN _rfair_flat_targets AS targets
        ON {{ has_target }} AND members.topic = targets.topic AND members.group_name = targets.group_name
),

_rfair_flat_divergences AS (
    SELECT
        scope,
        'NDKL' AS metric,
        ndkl AS value
    FROM _rfair_flat_ndkl('_rfair_flat_aimed', pooling)
),

_rfair_flat_rows_seen AS NOT MATERIALIZED (
    SELECT * FROM _rfair_flat_rows
    WHERE is_shown AND is_counted
),

_rfair_flat_divisors AS (
    SELECT
        scope,
        CASE WHEN pooling = 'sum' THEN 1 ELSE count(rankings.ranking_id) END AS divisor
    FROM _rfair_flat_rankings AS rankings
    WHERE is_counted
    GROUP BY scope
),

_rfair_flat_gaps AS (
    SELECT
        scope,
        'IAA' AS metric,
        iaa / divisor AS value
    FROM _rfair_flat_iaa('_rfair_flat_rows_seen')
    INNER JOIN _rfair_flat_divisors USING (scope)
),

_rfair_flat_spread AS (
    SELECT * FROM _rfair_flat_concentration('_rfair_flat_rows', '_rfair_flat_catalog')
),

_rfair_flat_gains AS (
    SELECT * FROM _rfair_flat_ndcg(
        '_rfair_flat_rows_seen', '_rfair_flat_pools', '_rfair_flat_topics', attention, {{ interface.given_depth.top_k }}
    )
),

_rfair_flat_expectations AS (
    SELECT * FROM _rfair_flat_expected_exposure(
        '_rfair_flat_rows_seen', '_rfair_flat_pools', '_rfair_flat_topics', decay::DOUBLE, stop::DOUBLE,
        {{ interface.given_depth.top_k }}::DOUBLE
    )
),

_rfair_flat_expected_alone AS (
    SELECT * FROM _rfair_flat_exposure_loss('_rfair_flat_expectations', '')
),

_rfair_flat_group_expectations AS (
    SELECT
        topic,
        sum(weight * received) AS received,
        sum(weight * deserved) AS deserved
    FROM {{ steps.grouped('_rfair_flat_expectations') }}
    GROUP BY topic, group_name
),

_rfair_flat_expected_in_groups AS (
    SELECT * FROM _rfair_flat_exposure_loss('_rfair_flat_group_expectations', 'Group')
),

_rfair_flat_shares AS (
    SELECT * FROM _rfair_flat_shown_shares('_rfair_flat_seen', '_rfair_flat_targets')
),

_rfair_flat_against_target AS (
    SELECT * FROM _rfair_flat_target_gaps('_rfair_flat_shares')
),

_rfair_flat_by_topic AS (
    {{ union_of(no_values, by_topic) }}
),

_rfair_flat_means AS (
    SELECT * FROM _rfair_flat_mean('_rfair_flat_by_topic', '_rfair_flat_topics')
),

_rfair_flat_values AS (
    {{ union_of(no_values, by_scope) }}
),

-- A query that is left out has no row of its own. A result for many has one, even if all are.
_rfair_flat_complete AS (
    SELECT
        scope,
        measured.metric,
        measured.combo,
        value
    FROM _rfair_flat_values AS measured
    UNION ALL
    SELECT
        scope,
        wanted.metric,
        NULL AS combo,
        NULL AS value
    FROM (SELECT DISTINCT scope FROM _rfair_flat_rankings) AS scopes
    CROSS JOIN _rfair_flat_wanted AS wanted
    ANTI JOIN _rfair_flat_values USING (scope, metric)
    WHERE NOT (per_query OR per_ranking OR list_contains({{ metrics.classic }}, wanted.metric))
),

_rfair_flat_result AS (
    SELECT
        measured.*,
        wanted.place,
        list_position(_rfair_flat_choices(combo, {{ metrics.combos | list }}), measured.combo) AS place_within
    FROM _rfair_flat_complete AS measured
    INNER JOIN _rfair_flat_wanted AS wanted ON measured.metric = wanted.metric
    WHERE measured.combo IS NULL OR place_within IS NOT NULL
),

{{ steps.result('metric, combo') }};

COMMENT ON MACRO TABLE rfair_metrics IS 'The fairness and quality of flat rankings, a number a metric'; -- noqa: PRS
