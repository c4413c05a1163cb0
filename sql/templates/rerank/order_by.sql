{# An exponent makes a number a DOUBLE, as it was when the bonuses were found. #}
{% import 'templates/rerank/policy.jinja' as policy %}
{{ base }}
{% if offset %}
+ CASE {{ policy.label(group, is_fractional) }}
{% for label, bonus in bonuses.items() %}
    WHEN {{ label }} THEN {{ bonus | string }}{{ 'e0' if 'e' not in bonus | string }}
{% endfor %}
    ELSE 0
END
+ {{ '%.0e' | format(offset) }} * ({{ policy.draw(salt, 'item_id', policy.label(group, is_fractional)) }})
{% endif %}
DESC, position
