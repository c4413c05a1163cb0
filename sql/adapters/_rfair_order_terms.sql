-- The terms of ORDER BY text. Commas in quotes, comments and brackets do not split it.
--   'Credit Amount desc, f(a, b)' -> [{key: '"Credit Amount"', direction: ' desc'},
--                                     {key: '(f(a, b))', direction: ''}]
-- Read the fields with brackets: in an argument of query(), term.key would be taken for a string.
{% set quoted = "''[^'']*''|\"[^\"]*\"" %}
{% set plain = "[^''\"()\\[\\]{}" %}
{% set direction = '(?i)(\\s+(asc|desc))?(\\s+nulls\\s+(first|last))?\\s*$' %}
{% macro bracketed(depth) -%}
    [(\[{](?:{{ quoted }}|{{ plain }}]{% if depth %}|{{ bracketed(depth - 1) }}{% endif %})*[)\]}]
{%- endmacro %}
{% set term = '(?:' ~ quoted ~ '|' ~ bracketed(12) ~ '|[^,])+' %}
CREATE OR REPLACE MACRO _rfair_order_terms(order_by) AS
list_transform(
    regexp_extract_all(
        regexp_replace(order_by::VARCHAR, '({{ quoted }})|--[^\n]*|/\*.*?\*/', '\1', 'g'),
        '{{ term }}'
    ),
    lambda term: {
        'key': _rfair_expression_sql(regexp_replace(term, '{{ direction }}', '')),
        'direction': regexp_extract(term, '{{ direction }}')
    }
);
