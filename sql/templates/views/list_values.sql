-- Values that belong to a list, from the rows of its reviews: item_id, rfair_snapshot, and each of `names`.
{% import 'fragments.jinja' as fragments %}
SELECT
    {% for name in names %}
        {% set column = '_rfair_carried_' ~ name %}
        CASE
            WHEN min({{ column }}::VARCHAR) = max({{ column }}::VARCHAR) OR count({{ column }}) = 0
                THEN any_value({{ column }})
            ELSE error(concat(
                '{{ name }} varies within item ', _rfair_item, ': it has both ', min({{ column }}::VARCHAR), ' and ',
                max({{ column }}::VARCHAR), '. If the item was scraped at several times, name that column as snapshot.'
            ))
        END AS {{ name }},
    {% endfor %}
    {{ fragments.key_text('_rfair_item') }} AS item_id,
    {{ fragments.key_text('_rfair_snapshot') }} AS rfair_snapshot
FROM ({{ reviews }})
GROUP BY _rfair_item, _rfair_snapshot
