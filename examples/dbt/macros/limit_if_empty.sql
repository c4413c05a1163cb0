{# Under --empty, a model gets its columns and measures nothing. The macros refuse an empty source. #}
{% macro limit_if_empty() -%}
    {{ 'LIMIT 0' if flags.EMPTY }}
{%- endmacro %}
