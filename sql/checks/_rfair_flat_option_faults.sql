-- The first thing that is wrong with the options of a flat metric, as a `message`, if anything is.
{% import 'stages/flat/metrics.jinja' as metrics %}
{% macro listed(names) -%}
    list_aggregate({{ names }}, 'string_agg', ', ')
{%- endmacro %}
{% macro among(names) -%}
    list_filter(chosen, lambda each: list_contains({{ names }}, each))[1]
{%- endmacro %}
CREATE OR REPLACE MACRO _rfair_flat_option_faults(
    chosen, offered, group_by, candidates, per_ranking, per_query, {{ metrics.using | join(', ') }}
) AS TABLE
WITH _rfair_strangers AS (
    SELECT
        list_filter(chosen, lambda each: NOT list_contains(offered, each))[1] AS bad_metric,
        list_filter(
            _rfair_flat_choices(combo, {{ metrics.combos | list }}),
            lambda each: NOT list_contains({{ metrics.combos | list }}, each)
        )[1] AS bad_combo,
        {{ among(metrics.of_groups) }} AS needs_groups,
        {{ among(['Gini', 'Coverage']) }} AS needs_catalog
),

_rfair_unused AS (
    SELECT
        min(concat(
            name, ' has no part in ', {{ listed('others') }}, '. It is for ', {{ listed('meant_for') }},
            '. Leave it out, or name one of those in metric.'
        )) AS unused
    FROM _rfair_flat_uses(
        chosen,
        {% for name in metrics.using %}
            {{ name }} := {{ name }}{{ ',' if not loop.last }}
        {% endfor %}
    )
    WHERE len(users) = 0
),

_rfair_first AS (
    SELECT CASE
        WHEN list_contains({{ metrics.only_by_group }}, bad_metric)
            THEN bad_metric || ' has a value for each group. Use rfair_group_metrics, group_metrics or --level group.'
        WHEN list_contains({{ metrics.every }}, bad_metric)
            THEN bad_metric || ' is one number, not one a group. Use rfair_metrics, metrics or --level summary.'
        WHEN bad_metric IS NOT NULL
            THEN concat('metric cannot be ''', bad_metric, '''. Choose from: ', {{ listed('offered') }}, '.')
        WHEN bad_combo IS NOT NULL
            THEN concat('combo cannot be ''', bad_combo, '''. Choose from: {{ metrics.combos | join(", ") }}.')
        {% for option in ('p', 'decay', 'stop') %}
            WHEN NOT coalesce(try_cast({{ option }} AS DOUBLE) BETWEEN 0 AND 1, FALSE)
                THEN concat('{{ option }} must be a number from 0 to 1, not ', {{ option }}, '.')
        {% endfor %}
        WHEN NOT coalesce(pooling IN ('mean', 'sum'), FALSE)
            THEN concat('pooling cannot be ''', pooling, '''. Choose from: mean, sum.')
        WHEN per_ranking AND per_query THEN 'Give per_ranking or per_query, not both.'
        WHEN group_by IS NULL AND needs_groups IS NOT NULL
            THEN needs_groups || ' compares groups, and there is no grouping. Pass group_by, or name other metrics.'
        WHEN candidates IS NULL AND needs_catalog IS NOT NULL
            THEN needs_catalog || ' counts the candidates that are never shown too. Pass candidates, with all of them.'
        WHEN candidates IS NULL AND membership IS NOT NULL
            THEN 'membership is read from candidates. Pass candidates, with a row for each group of each.'
        ELSE unused
    END AS message
    FROM _rfair_strangers
    CROSS JOIN _rfair_unused
)

SELECT message FROM _rfair_first
WHERE message IS NOT NULL;
