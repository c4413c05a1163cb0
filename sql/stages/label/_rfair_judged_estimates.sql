-- Each group's lift from the labels, on which the readings of the blanks agree, and its verdict.
-- Stage: overall
{% import 'stages/label/labels.jinja' as labels %}
{% import 'stages/totals/totals.jinja' as totals %}
CREATE OR REPLACE MACRO _rfair_judged_estimates(label_readings, powered_tests, cut_lists, alpha, min_effect) AS TABLE
WITH _rfair_agreed_estimates AS (
    SELECT
        * REPLACE ({{ totals.agreed('p_value', 'effect') }} AS p_value),
        [group_by, query, CASE WHEN NOT is_mirrored THEN group_name END] AS test,
        {% for name, value in {
            'exposure_lift': 'effect', 'lift_low': 'min(low) OVER readings', 'lift_high': 'max(high) OVER readings',
        }.items() %}
            CASE WHEN effect IS NOT NULL THEN greatest(0, 1 + {{ value }}) END AS {{ name }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM query_table(label_readings)
    LEFT JOIN query_table(powered_tests) USING (estimate)
    WINDOW readings AS (PARTITION BY group_by, query, group_name)
    QUALIFY reading = 0
)

SELECT * FROM _rfair_judged('_rfair_agreed_estimates', cut_lists, alpha, min_effect, {{ labels.fewest }});
