-- Adds keys as text, for Spark to join and partition on.
{% import 'fragments.jinja' as fragments %}
SELECT
    *,
    {% for name, key in keys | items %}
        {{ fragments.key_text(key) }} AS {{ name }},
    {% endfor %}
FROM {{ role }}
