-- The first of `suspects` that stands unquoted in an option's text, and is also an expression over the
-- `known` columns. It comes with advice on how to write each meaning. NULL if there is none.
--
-- SELECT _rfair_ambiguity('a-b desc', true, ['a-b'], ['a', 'b'])['advice'] AS advice;
--
--   advice
--   Write "a-b" for the column, or a - b for the expression.
{% import 'checks/naming.jinja' as naming %}
{% set letter = '\\w[:^ascii:]' %}
{# Strings, quoted names, comments and whole words are passed over. #}
{% set skipped = "''[^'']*''|\"[^\"]*\"|--[^\\n]*|/\\*.*?\\*/|[" ~ letter ~ "]+" %}
{% macro read_by(select) -%}
    regexp_extract_all(json_serialize_sql({{ select }})::VARCHAR, '{{ naming.mention }}', 1)
{%- endmacro %}
{% set found -%}
    list_transform(
        list_filter(
            suspects::VARCHAR[],
            lambda name: NOT regexp_full_match(trim(name), '[{{ letter }}]*|"[^"]*"')
            AND contains(lower(text), lower(split_part(trim(name), ' ', 1)))
        ),
        lambda name: {
            'name': name,
            'pattern': regexp_replace(regexp_escape(trim(name)), '(\\ )+', '\\s+', 'g'),
            'operands': {{ read_by("'SELECT (' || name || ')'") }},
            'keys': {{ read_by("'SELECT 1 ORDER BY ' || name") }}
        }
    )
{%- endset %}
{% set stands_in_text -%}
    CASE
        WHEN len(each['operands']) > 0
            THEN list_aggregate(regexp_extract_all(text, concat(
                '(?i)(', each['pattern'], ')',
                CASE WHEN regexp_matches(trim(each['name']), '[{{ letter }}]$') THEN '(?:[^{{ letter }}]|$)' END,
                '|{{ skipped }}'
            ), 1), 'max') != ''
        -- Such as Product Desc, which is SQL only as a whole term of an order.
        ELSE is_order AND len(each['keys']) > 0
        AND regexp_matches(text, '(?i)(^|,)\s*' || each['pattern'] || '\s*(,|$|nulls\b)')
    END
{%- endset %}
{# With spaces around its operators if that tells it from the name. Else its first column is marked. #}
{% set as_expression -%}
    CASE
        WHEN regexp_matches(each['name'], '^[^''"]*[{{ letter }})][-+*/%][{{ letter }}(][^''"]*$')
            THEN regexp_replace(each['name'], '([{{ letter }})])([-+*/%])', '\1 \2 ', 'g')
        WHEN contains(each['name'], '"') THEN regexp_replace(each['name'], '"[^"]*"', '(\0)')
        ELSE regexp_replace(
            each['name'],
            '(^|[^{{ letter }}])(' || regexp_escape(each['keys'][1]) || ')($|[^{{ letter }}])', '\1"\2"\3'
        )
    END
{%- endset %}
CREATE OR REPLACE MACRO _rfair_ambiguity(text, is_order, suspects, known) AS
list_transform(
    list_filter(
        {{ found }},
        lambda each: {{ stands_in_text }} AND list_has_all(
            list_transform(known::VARCHAR[], lambda name: lower(name)),
            list_transform(each['keys'], lambda name: lower(name))
        )
    ),
    lambda each: {
        'name': each['name'],
        'advice': concat(
            'Write "', replace(each['name'], '"', '""'), '" for the column, or ', {{ as_expression }},
            ' for the expression.'
        )
    }
)[1];
