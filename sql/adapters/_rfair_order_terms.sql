-- The terms of ORDER BY text. Commas in quotes and brackets do not split it.
--   'Credit Amount desc, f(a, b)' -> [{key: '"Credit Amount"', direction: ' desc'},
--                                     {key: '(f(a, b))', direction: ''}]
{% set quoted = "''[^'']*''|\"[^\"]*\"" %}
{% set direction = '(?i)(\\s+(asc|desc))?(\\s+nulls\\s+(first|last))?\\s*$' %}
-- Fields are read with brackets: in an argument of query(), term.key would be taken for a string.
CREATE OR REPLACE MACRO _rfair_order_terms(order_by) AS
list_transform(
    list_reduce(
        list_transform(
            regexp_extract_all(
                order_by::VARCHAR, '{{ quoted }}|--[^\n]*|/\*.*?\*/|[\pL\pN_ ]+|(?s:.)'
            ),
            lambda token: {
                'depth': (token IN ('(', '[', '{'))::INT - (token IN (')', ']', '}'))::INT,
                'terms': [CASE WHEN regexp_matches(token, '^(--|/\*)') THEN ' ' ELSE token END]
            }
        ),
        lambda so_far, token: {
            'depth': so_far['depth'] + token['depth'],
            'terms': CASE
                WHEN so_far['depth'] = 0 AND token['terms'][1] = ',' THEN so_far['terms'] || ['']
                ELSE so_far['terms'][:-2] || [so_far['terms'][-1] || token['terms'][1]]
            END
        }
    )['terms'],
    lambda term: {
        'key': _rfair_expression_sql(regexp_replace(term, '{{ direction }}|^$', '')),
        'direction': regexp_extract(term, '{{ direction }}')
    }
);
