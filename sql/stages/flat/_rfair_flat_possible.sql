-- Those of the `chosen` metrics that the rows allow: metric, place.
-- Some need a utility or a click rate from 0 to 1 on every shown row. Without it they are left
-- out, or, where the caller asked for them or named that input, it is an error.
{% from 'api/flat.jinja' import metrics_using %}
CREATE OR REPLACE MACRO _rfair_flat_possible(shown, chosen, insist_on_utility, insist_on_clicks) AS TABLE
WITH _rfair_unusable AS (
    SELECT
        {% for input in metrics_using %}
            min(
                CASE WHEN NOT coalesce({{ input }} BETWEEN 0 AND 1, FALSE) THEN {
                    'ranking': ranking_id, 'position': position, 'value': {{ input }}
                } END
            ) AS bad_{{ input }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM query_table(shown)
),

_rfair_chosen AS (
    SELECT DISTINCT unnest(chosen) AS metric
)

SELECT
    metric,
    list_position(chosen, metric) AS place
FROM _rfair_chosen
CROSS JOIN _rfair_unusable
WHERE CASE
    {% for input, metrics in metrics_using.items() %}
        WHEN bad_{{ input }} IS NOT NULL AND list_contains({{ metrics }}, metric)
            THEN CASE WHEN insist_on_{{ input }} THEN error(concat(
                metric, ' needs {{ input }} from 0 to 1, but it is ',
                coalesce(bad_{{ input }}['value']::VARCHAR, 'missing'), ' at position ',
                bad_{{ input }}['position'], ' of ranking ', bad_{{ input }}['ranking'],
                '. Pass {{ input }} on that scale, or choose another metric.'
            )) ELSE FALSE END
    {% endfor %}
    ELSE TRUE
END;
