-- The query for each key of order_by that is text, unless it is cast to text:
-- name, is_column, is_even (whether all values are as long), has_gaps, sample.
-- Types are known when it is bound, so for any other key nothing is read.
{% import 'fragments.jinja' as fragments %}
{% set name = '([[:alpha:][:^ascii:]_][\\w[:^ascii:]]*|"([^"]|"")*")' %}
{% set text = '(varchar|text|string)' %}
{% set one_key -%}
    CASE
        WHEN regexp_matches(each['key'], '(?i)(::\s*{{ text }}|\sas\s+{{ text }}\s*\)|\scollate\s+\S+)[\s)]*$') THEN ''
        ELSE format(
            $$ UNION ALL SELECT '{0}', {1}, min(strlen(value)) = max(strlen(value)), count(value) < count(*),
                list_append(
                    arg_min(left(value, 100), hash(source_row), 500) FILTER (value IS NOT NULL),
                    arg_max(left(value, 100), strlen(value))
                )
            FROM (
                SELECT source_row, CASE
                    WHEN strlen(text) > 4 THEN text
                    WHEN NOT contains(['', '-', 'n/a', 'na', 'nan', 'none', 'null'], lower(text)) THEN text
                END AS value
                FROM (
                    SELECT source_row,
                        CASE WHEN typeof({2}) = 'JSON' THEN trim({2}::VARCHAR, '"') ELSE {2}::VARCHAR END AS text
                    FROM {3} AS {4} WHERE typeof({2}) IN ('VARCHAR', 'VARCHAR[]', 'JSON') AND {2} IS NOT NULL
                )
            )$$,
            replace(each['key'], '''', ''''''),
            regexp_full_match(each['key'], '\(?\s*({{ name }}\.)?{{ name }}\s*\)?'),
            each['key'], ordered, role
        )
    END
{%- endset %}
CREATE OR REPLACE MACRO _rfair_text_keys_sql(ordered, order_by, role) AS
concat(
    'SELECT '''' AS name, false AS is_column, false AS is_even, false AS has_gaps, [''''] AS sample WHERE false',
    {{ fragments.joined('_rfair_order_terms(order_by)', one_key) }} -- noqa: PRS
);
