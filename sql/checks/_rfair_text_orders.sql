-- The plain columns of order_by that are text or JSON, yet mostly look like numbers or dates: name, example.
{% set month = '(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?' %}
{% set looks = [
    '[-+$€£]?\\s*[.,]?\\d[\\d.,\\x27 ]*(e[-+]?\\d+)?\\s*[%€]?',
    '\\d{1,4}[-/.]\\d{1,2}([-/.]\\d{1,4})?([ t,].*)?',
    '([a-z]+,? )?(\\d{1,2}\\w*[-/ ])?' ~ month ~ '[-/ ,]+\\d.*',
] %}
{% set name = '[[:alpha:][:^ascii:]_][\\w[:^ascii:]]*|"([^"]|"")*"' %}
CREATE OR REPLACE MACRO _rfair_text_orders(ordered, order_by) AS TABLE
SELECT
    name,
    min(value) FILTER (WHERE misleading) AS example
FROM (
    SELECT
        name,
        value,
        regexp_full_match(trim(value, ' "'), '(?i){{ looks | join("|") }}') AS misleading
    FROM query(concat(
        'SELECT '''' AS name, '''' AS value WHERE false',
        list_aggregate(
            list_transform(
                list_filter(
                    _rfair_order_terms(order_by),
                    lambda term: regexp_full_match(term['key'], '\(?\s*(({{ name }})\.)?({{ name }})\s*\)?')
                ),
                lambda term: format(
                    ' UNION ALL (SELECT ''{0}'', {1}::VARCHAR FROM {2} AS reviews
                    WHERE typeof({1}) IN (''VARCHAR'', ''JSON'') AND trim({1}::VARCHAR, '' "'') != ''''
                    LIMIT 2000)',
                    replace(term['key'], '''', ''''''),
                    regexp_replace(term['key'], '(?i)^\(\s*items\.', '('),
                    ordered
                )
            ),
            'string_agg', ''
        )
    ))
)
GROUP BY name
HAVING avg(misleading::INT) >= 0.5;
