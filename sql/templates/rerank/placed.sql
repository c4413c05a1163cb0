-- The re-ranked rows, in the form that the chain takes.
{% import 'fragments.jinja' as fragments %}
SELECT
    item_id,
    position,
    NULL::DOUBLE AS utility,
    {{ fragments.label(group_sql) }} AS group_1
FROM {{ rows }}
