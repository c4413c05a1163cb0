-- The source of a flat metric under fixed names, read and checked as for every other measure:
-- ranking_id, position, candidate_id, group_name, utility, clicks, query_id, slice_by, exposure, is_shown.
{% import 'api/interface.jinja' as interface %}
{% import 'checks/problems.jinja' as problems %}
{% import 'checks/unlabelled.jinja' as unlabelled %}
{% import 'fragments.jinja' as fragments %}
{% set carried = interface.carried(['candidate_id', 'clicks', 'query_id', 'slice_by'])
    ~ " || [_rfair_carried('rfair_system', NULL, TRUE)]" %}
{% set supplied = dict(interface.derived, item_id='ranking_id', query_rows='NULL', carried=carried) %}
{% set ranking = chain('grouped_reviews', interface.input_options, supplied) %}
{% set has_snapshots -%}
    len(list_filter(*, lambda name: regexp_full_match(name, '{{ fragments.snapshot_sign }}'))) > 0
{%- endset %}
CREATE OR REPLACE MACRO _rfair_flat_input(
    source, group_by, ranking_id, {{ interface.input_options | join(', ') }},
    top_k, attention, candidate_id, clicks, query_id, slice_by
) AS TABLE
WITH {{ ranking.ctes }},

_rfair_flat_ranked AS NOT MATERIALIZED (
    -- Each snapshot is a ranking of its own.
    SELECT
        *,
        COLUMNS([CASE WHEN {{ has_snapshots }} THEN 'in_snapshot' ELSE 'item_id' END]) AS list_id -- noqa: PRS, LT01
    FROM (
        SELECT
            *,
            concat(item_id, ' ', snapshot) AS in_snapshot
        FROM {{ ranking.call }}
    )
    WHERE
        {{ unlabelled.refused() }}
        AND {{ fragments.unless('position IS NULL', problems.message('NULL position', "'in ranking ', item_id")) }}
),

_rfair_flat_systems AS (
    SELECT * FROM _rfair_require_one_system('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
),

-- In a join with the rows, the model could read their columns.
_rfair_flat_curve AS (
    SELECT * FROM _rfair_attention(
        '_rfair_flat_ranked', _rfair_flat_attention(attention), top_k, 'attention', 'top_k'
    )
)

SELECT
    ranked.list_id AS ranking_id,
    ranked.position,
    CASE WHEN suffix(typeof(ranked.candidate_id), ']') THEN error(
        'candidate_id holds lists, and each candidate needs a row. Unnest them first, as in: SELECT * EXCLUDE (shown), '
        || 'unnest(shown) AS candidate_id, generate_subscripts(shown, 1) AS position FROM rankings'
    ) ELSE ranked.candidate_id END AS candidate_id,
    ranked.group_name,
    ranked.utility,
    ranked.clicks::DOUBLE AS clicks,
    ranked.query_id,
    ranked.slice_by,
    curve.exposure,
    curve.shown AS is_shown
FROM _rfair_flat_ranked AS ranked
INNER JOIN _rfair_flat_curve AS curve ON ranked.position = curve.position
WHERE (SELECT systems.is_valid FROM _rfair_flat_systems AS systems);
