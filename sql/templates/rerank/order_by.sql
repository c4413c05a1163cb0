{# `slices` holds the policy's rows by slice, and `names` its groups by their folded label, all as SQL. #}
{% import 'fragments.jinja' as fragments %}
{% import 'stages/rerank/policy.jinja' as policy %}
{# Only a number with a fraction needs the long form of a label, in which 5.0 is '5'. #}
{% macro label(value, is_fractional) -%}
    {{ fragments.label(value) if is_fractional else "coalesce(" ~ value ~ "::VARCHAR, 'unknown')" }}
{%- endmacro %}
{% set spelling = label(group, is_fractional) %}
{% set group_name = 'rfair_group' %}
{% macro by_group(rows, column, otherwise) -%}
CASE {{ group_name }}
{% for row in rows %}
    WHEN {{ row.group_name }} THEN {{ row[column] }}
{% endfor %}
    ELSE {{ otherwise }}
END
{%- endmacro %}
{% macro sort_key(rows) -%}
    {% set draw = policy.draw(rows[0].salt, 'item_id', group_name) %}
    {% if keep == 'order' %}
{{ policy.stretched('(position - ' ~ draw ~ ')', by_group(rows, 'factor', 1), rows[0].cap, rows[0].taper) }}
    {%- else %}
{{ policy.boosted('utility', rows[0].lowest_utility, by_group(rows, 'bonus', 0), rows[0].jitter, draw) }}
    {%- endif %}
{%- endmacro %}
{% set sort_keys -%}
{% if slice_by %}
CASE {{ label(slice_by, true) }}
{% for name, rows in slices.items() %}
WHEN {{ name }} THEN
    {{ sort_key(rows) | indent(4) }}
{% endfor %}
END
{%- else %}
{{ sort_key(slices.values() | first) }}
{%- endif %}
{%- endset %}
{# The list names the group once, as the policy spells it. Only other spellings are folded. #}
[
    {{ sort_keys | indent(4) }}
    FOR {{ group_name }} IN [CASE
        WHEN {{ spelling }} IN ({{ names.values() | join(', ') }}) THEN {{ spelling }}
        ELSE MAP { {% for folded, name in names.items() %}{{ folded }}: {{ name }}{{ ',' if not loop.last }} {% endfor %}}[
            {{ fragments.folded(spelling) }}
        ]
    END]
][1]
{{ 'ASC' if keep == 'order' else 'DESC' }}, position ASC
