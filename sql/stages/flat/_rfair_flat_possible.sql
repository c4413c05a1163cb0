-- Those of the `chosen` metrics that the input allows: metric, place.
-- Some need a utility or a click rate from 0 to 1 on every shown row, or whole memberships. Without
-- it they are left out, or, where the caller named them or that input, it is an error.
{% import 'stages/flat/metrics.jinja' as metrics %}
{% set needs = {
    'utility': "(metric = 'IAA' OR (NOT has_judgments AND list_contains(" ~ metrics.of_merit ~ ', metric)))',
    'clicks': "metric = 'EXPRU'",
} %}
CREATE OR REPLACE MACRO _rfair_flat_possible(
    ranked, catalog, chosen, metrics_named, utility_named, clicks_named, has_judgments
) AS TABLE
WITH _rfair_unusable AS (
    SELECT
        {% for input in needs %}
            min(
                CASE WHEN NOT coalesce({{ input }} BETWEEN 0 AND 1, FALSE) THEN {
                    'ranking': ranking_id, 'position': position, 'value': {{ input }}
                } END
            ) AS bad_{{ input }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM query_table(ranked)
    WHERE is_shown AND is_counted AND list_has_any(chosen, {{ metrics.of_merit + ['IAA'] }})
),

_rfair_split AS (
    SELECT min(concat('candidate ', candidate_key, ' has ', weight, ' in group ', group_name)) AS bad_weight
    FROM query_table(catalog)
    WHERE weight NOT IN (0, 1)
),

_rfair_chosen AS (
    SELECT DISTINCT unnest(chosen) AS metric
)

SELECT
    metric,
    list_position(chosen, metric) AS place
FROM _rfair_chosen
CROSS JOIN _rfair_unusable
CROSS JOIN _rfair_split
WHERE CASE
    {% for input, is_needed in needs.items() %}
        WHEN bad_{{ input }} IS NOT NULL AND {{ is_needed }}
            THEN CASE WHEN metrics_named OR {{ input }}_named THEN error(concat(
                metric, ' needs {{ input }} from 0 to 1, but it is ',
                coalesce(bad_{{ input }}['value']::VARCHAR, 'missing'), ' at position ',
                bad_{{ input }}['position'], ' of ranking ', bad_{{ input }}['ranking'],
                '. Pass {{ input }} on that scale, or choose another metric.'
            )) ELSE FALSE END
    {% endfor %}
    WHEN bad_weight IS NOT NULL AND list_contains({{ ['ARP'] + metrics.of_prefixes }}, metric)
        THEN CASE WHEN metrics_named THEN error(concat(
            metric, ' needs whole memberships, but ', bad_weight, '. Make each 0 or 1, or choose another metric.'
        )) ELSE FALSE END
    ELSE TRUE
END;
