-- The number of times that each review was shown, in each snapshot if there are any.
{% import 'fragments.jinja' as fragments %}
WITH _rfair_counts AS (
    SELECT
        {% for name in keys %}
            {{ keys[name] }} AS _rfair_{{ name }},
        {% endfor %}
        count(*) AS _rfair_impressions
    FROM _rfair_log_of_impressions AS reviews -- noqa: AL05
    GROUP BY ALL
)

SELECT
    {% for name in keys %}
        {{ fragments.key_text('_rfair_' ~ name) }} AS _rfair_{{ name }},
    {% endfor %}
    _rfair_impressions
FROM _rfair_counts
