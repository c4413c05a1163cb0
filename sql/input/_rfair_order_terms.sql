-- The terms of ORDER BY text. Commas in quotes, comments and brackets do not split it. A term may
-- be a column name, which no parser reads, so this takes patterns.
-- Read the fields with brackets: in an argument of query(), term.key would be taken for a string.
--
-- SELECT unnest(_rfair_order_terms('Credit Amount desc,f(a, b) asc'), recursive := true);
--
--   key              direction
--   "Credit Amount"  desc
--   (f(a, b))        asc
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
