{# A string literal. The macros of rfair.sql take relations and expressions as text. #}
{% macro sql_text(value) -%}
    '{{ value | string | replace("'", "''") }}'
{%- endmacro %}
