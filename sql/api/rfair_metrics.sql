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
{% import 'api/flat.jinja' as steps %}
{% set shares = 'target::MAP (VARCHAR, DOUBLE)' %}
{% set combos = steps.combos | list | string %}
{% set checks = [
    "_rfair_flat_require_known('combo', combo, " ~ combos ~ ')',
    "_rfair_flat_require_target('_rfair_flat_shown', " ~ shares ~ ')',
] %}
CREATE OR REPLACE MACRO rfair_metrics(
    source, group_by,
    {{ parameters(steps.options + ['combo', 'target']) }}
) AS TABLE
WITH {{ steps.group_values(steps.metrics, checks) }},

_rfair_flat_scopes AS (
    SELECT DISTINCT
        scope,
        rankings
    FROM _rfair_flat_sizes
),

_rfair_flat_overall AS (
    SELECT * FROM _rfair_flat_combos('_rfair_flat_values')
    UNION ALL
    SELECT
        scope,
        'NDKL' AS metric,
        NULL AS combo,
        ndkl AS value
    FROM _rfair_flat_ndkl('_rfair_flat_rows', {{ shares }}, pooling)
    WHERE list_contains({{ steps.chosen(steps.metrics) }}, 'NDKL')
    UNION ALL
    SELECT
        gaps.scope,
        'IAA' AS metric,
        NULL AS combo,
        gaps.iaa / scopes.rankings AS value
    FROM _rfair_flat_iaa('_rfair_flat_shown') AS gaps
    INNER JOIN _rfair_flat_scopes AS scopes ON gaps.scope IS NOT DISTINCT FROM scopes.scope
    WHERE list_contains({{ steps.chosen(steps.metrics) }}, 'IAA')
),

_rfair_flat_result AS (
    SELECT
        measured.* REPLACE (CASE WHEN isfinite(measured.value) THEN measured.value END AS value),
        wanted.place,
        list_position(_rfair_flat_choices(combo, {{ combos }}), measured.combo) AS place_within
    FROM _rfair_flat_overall AS measured
    INNER JOIN _rfair_flat_wanted AS wanted ON measured.metric = wanted.metric
    WHERE measured.combo IS NULL OR place_within IS NOT NULL
)

{{ steps.result('metric, combo, value') }};

COMMENT ON MACRO TABLE rfair_metrics IS 'Ten fairness metrics of flat rankings, each as one number'; -- noqa: PRS
