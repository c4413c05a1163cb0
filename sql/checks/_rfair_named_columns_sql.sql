-- `rows_sql`, a subquery, made to refuse an option that names a column which is not there,
-- or that has two meanings (_rfair_ambiguity). `order_by` is the whole text of the order.
-- `named` is a list of {option, sql}. `beside` names the other sources whose columns they may read,
-- and `stand_ins` the columns that are added later.
-- DuckDB's own complaint comes when it binds a query, so ours must too: within COLUMNS(), * is the
-- list of the columns' names. error() is barred there, so the message is a name that DuckDB quotes
-- as missing. typeof() leaves nothing of its subquery to run.
{% import 'checks/naming.jinja' as naming %}
{% set parsed = "json_serialize_sql('SELECT ' || each['sql'])::VARCHAR" %}
{# These bind with no column of their name. #}
{% set given = '(?i)reviews|reviewers|items|main|temp|rowid|user|(_rfair|current|session)_.*|localtime(stamp)?' %}
{% set wanted -%}
    flatten(list_transform(
        list_filter(
            list_transform(named, lambda each: {'option': each['option'], 'tree': {{ parsed }}}),
            -- These bring names of their own.
            lambda each: NOT regexp_matches(each['tree'], '"class":"(LAMBDA|SUBQUERY)"')
        ),
        lambda each: list_transform(
            list_filter(
                regexp_extract_all(each['tree'], '{{ naming.mention }}', 1),
                lambda name: NOT regexp_full_match(name, '{{ given }}')
                AND NOT list_contains(stand_ins::VARCHAR[], lower(name))
            ),
            lambda name: '(''' || each['option'] || ''', ''' || replace(name, '''', '''''') || ''')'
        )
    ))
{%- endset %}
{% set check -%}
    $$list_transform([{}]::STRUCT(option VARCHAR, name VARCHAR)[], lambda each: CASE
        WHEN list_contains(list_transform(*, lambda name: lower(name)), lower(each['name'])) THEN list_extract(*, 1)
        ELSE concat(
            each['name'], '", which ', each['option'], ' names, is not there. Did you mean "',
            list_sort(list_transform(
                list_filter(*, lambda name: NOT regexp_full_match(name, '_rfair_.*|(source_row|rowid)([_:]\d)?')),
                lambda name: struct_pack(
                    far := -jaro_winkler_similarity(lower(name), lower(each['name'])), text := name
                )
            ), 'ASC')[1]['text'],
            '"? As it stands, "', each['name']
        )
    END)$$
{%- endset %}
{# The texts as they were typed: less the brackets of _rfair_expression_sql, and the order in one piece. #}
{% set texts -%}
    list_transform(
        list_filter(
            list_concat(
                list_transform(
                    list_filter(named, lambda each: each['option'] != 'order_by' AND starts_with(each['sql'], '(')),
                    lambda each: {'option': each['option'], 'text': each['sql'][2:-2]}
                ),
                [{'option': 'order_by', 'text': order_by::VARCHAR}]
            ),
            lambda each: each['text'] IS NOT NULL
        ),
        lambda each: '(''' || each['option'] || ''', ''' || replace(each['text'], '''', '''''') || ''')'
    )
{%- endset %}
{% set ambiguity_check -%}
    $$list_transform(
        list_transform([{}]::STRUCT(option VARCHAR, text VARCHAR)[], lambda given: struct_pack(
            option := given['option'], found := _rfair_ambiguity(given['text'], given['option'] = 'order_by', *, *)
        )),
        lambda given: CASE WHEN given['found'] IS NULL THEN list_extract(*, 1) ELSE concat(
            given['found']['name'], '", in ', given['option'],
            ', is ambiguous: it is also an expression over other columns. ',
            given['found']['advice'], ' As it stands, "', given['found']['name']
        ) END
    )$$
{%- endset %}
CREATE OR REPLACE MACRO _rfair_named_columns_sql(rows_sql, named, beside := [], stand_ins := [], order_by := NULL) AS
concat(
    '(SELECT * FROM ', rows_sql, ' AS _rfair_rows WHERE typeof(EXISTS (SELECT COLUMNS(',
    format({{ check }}, coalesce(list_aggregate({{ wanted }}, 'string_agg', ', '), '')),
    ' || ', format({{ ambiguity_check }}, coalesce(list_aggregate({{ texts }}, 'string_agg', ', '), '')),
    ' || list_slice(*, 1, 1)) FROM ', rows_sql,
    list_aggregate(list_transform(beside::VARCHAR[], lambda other: ', ' || _rfair_scan_sql(other)), 'string_agg', ''),
    ')) IS NOT NULL)'
);
