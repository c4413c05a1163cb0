-- The number of times that each review was shown, in each snapshot if there are any. If the log names its viewers,
-- each impression's is listed, by a number that says nothing of the id. An impression with none has one of its own.
{% import 'fragments.jinja' as fragments %}
WITH _rfair_showings AS (
    SELECT
        {% for name in keys %}
            {{ keys[name] }} AS _rfair_{{ name }},
        {% endfor %}
        {% if viewer %}
            CASE
                WHEN ({{ viewer }}) IS NULL THEN -row_number() OVER by_viewer ELSE dense_rank() OVER by_viewer
            END AS _rfair_viewer
        {% else %}
            NULL AS _rfair_viewer
        {% endif %}
    FROM _rfair_log_of_impressions AS reviews -- noqa: AL05
    {% if viewer %}
        WINDOW by_viewer AS (ORDER BY {{ viewer }})
    {% endif %}
),

_rfair_counts AS (
    SELECT
        {% for name in keys %}
            _rfair_{{ name }},
        {% endfor %}
        {% if viewer %}
            list(_rfair_viewer) AS _rfair_viewers,
        {% endif %}
        count(*) AS _rfair_impressions
    FROM _rfair_showings
    GROUP BY ALL
)

SELECT
    {% for name in keys %}
        {{ fragments.key_text('_rfair_' ~ name) }} AS _rfair_{{ name }},
    {% endfor %}
    {% if viewer %}
        _rfair_viewers,
    {% endif %}
    _rfair_impressions
FROM _rfair_counts
