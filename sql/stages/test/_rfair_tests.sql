-- Each lift with its test. With totals, that is the first reading's lift, the span of all intervals and bands, and the
-- p-value on which the readings agree.
-- Stage: overall
{% import 'stages/totals/totals.jinja' as totals %}
CREATE OR REPLACE MACRO _rfair_tests(reading_tests, has_totals) AS TABLE
WITH _rfair_agreed_tests AS (
    SELECT
        * REPLACE (
            {% for ends in ['chance', 'lift'] %}
                min({{ ends }}_low) OVER readings AS {{ ends }}_low,
                max({{ ends }}_high) OVER readings AS {{ ends }}_high,
            {% endfor %}
            {{ totals.agreed('p_value', 'exposure_lift - 1') }} AS p_value,
            {{ totals.agreed('p_without_bursts', 'exposure_lift - 1') }} AS p_without_bursts
        )
    FROM query_table(reading_tests)
    WINDOW readings AS (PARTITION BY slice, group_by, query, group_name)
    QUALIFY reading = min(reading) OVER readings
)

SELECT * EXCLUDE (reading) FROM {{ totals.either("'_rfair_agreed_tests'", 'reading_tests') }};
