-- `rows_sql`, a subquery, made to refuse an option that names a column which is not there.
-- `named` is a list of {option, sql}. `beside` names the other sources whose columns they may read,
-- and `stand_ins` the columns that are added later.
-- DuckDB's own complaint comes when it binds a query, so ours must too: within COLUMNS(), * is the
-- list of the columns' names. error() is barred there, so the message is a name that DuckDB quotes
-- as missing. typeof() leaves nothing of its subquery to run.
{% set parsed = "json_serialize_sql('SELECT ' || each['sql'])::VARCHAR" %}
{# A column's name, after that of its table if it has one. A name that JSON escapes is passed over. #}
{% set mention = '(?i)"column_names":\\[(?:"(?:reviews|reviewers|items)",)?"([^"\\\\]+)"' %}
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
                regexp_extract_all(each['tree'], '{{ mention }}', 1),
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
                lambda name: struct_pack(far := -jaro_winkler_similarity(lower(name), lower(each['name'])), text := name)
            ), 'ASC')[1]['text'],
            '"? As it stands, "', each['name']
        )
    END)$$
{%- endset %}
CREATE OR REPLACE MACRO _rfair_named_columns_sql(rows_sql, named, beside := [], stand_ins := []) AS
concat(
    '(SELECT * FROM ', rows_sql, ' AS _rfair_rows WHERE typeof(EXISTS (SELECT COLUMNS(',
    format({{ check }}, coalesce(list_aggregate({{ wanted }}, 'string_agg', ', '), '')),
    ' || list_slice(*, 1, 1)) FROM ', rows_sql,
    list_aggregate(list_transform(beside::VARCHAR[], lambda other: ', ' || _rfair_scan_sql(other)), 'string_agg', ''),
    ')) IS NOT NULL)'
);
