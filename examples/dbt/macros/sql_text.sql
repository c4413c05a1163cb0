{# A string literal. The macros of rfair.sql take relations and expressions as text.
   Under --empty, a ref() prints as a subquery, and its render() is still its name. #}
{% macro sql_text(value) -%}
    '{{ (value.render() if value.render is defined else value) | string | replace("'", "''") }}'
{%- endmacro %}
