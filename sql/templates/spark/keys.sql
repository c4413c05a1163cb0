-- Adds keys as text, for Spark to join and partition on.
{% import 'fragments.jinja' as fragments %}
SELECT
    {% for name in keys %}
        {{ fragments.key_text(keys[name]) }} AS {{ name }},
    {% endfor %}
    *
FROM {{ role }}
