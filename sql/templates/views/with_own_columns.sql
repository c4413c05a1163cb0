-- The items that a preset derived, with the columns `own` of `derived` in place of any of their names.
SELECT
    {% for name in kept %}
        items.{{ name | identifier }},
    {% endfor %}
    {% for name in own %}
        derived.{{ name | identifier }}{{ ',' if not loop.last }}
    {% endfor %}
FROM (SELECT *, {{ key }}::VARCHAR AS _rfair_key FROM rfair_items) AS items
LEFT JOIN ({{ derived }}) AS derived ON items._rfair_key = derived.item_id::VARCHAR
