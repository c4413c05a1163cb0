-- A subquery that reads a file or glob, with filename and source_row. As in Python, page2 comes
-- before page10, and what Spark or macOS left beside the data is not read.
{% import 'fragments.jinja' as fragments %}
{% set folder = "regexp_extract(source, '^[^*?\\[]*/')" %}
{% set partitions = '([^/]+=[^/]*/)*$' %}
{% set is_parquet = "regexp_matches(source, '" ~ PARQUET_NAMES ~ "')" %}
{% set clutter = "'/(\\.[^./]|~\\$|__MACOSX/|_(SUCCESS|temporary|committed|started|(common_)?metadata))'" %}
{% set row_number = "CASE WHEN " ~ is_parquet ~ " THEN 'file_row_number + 1' ELSE 'row_number() OVER ()' END" %}
{% set is_json = "regexp_matches(source, '(?i)jsonl?(\\.(gz|zst))?$')" %}

{# Our CSV has an apostrophe before each cell or heading that a spreadsheet would run: see formulas.py. #}
{% set formula = "''*(?:\\s*[=+\\-@]|[\\t\\r])" %}
{% set cell = "COLUMNS('(?s)^(?:''(" ~ formula ~ ".*)|(.*))$')" %}
{% set columns -%}
    CASE WHEN {{ is_parquet }} OR {{ is_json }} THEN '*' ELSE $$CASE
        WHEN typeof({{ cell }}) = 'VARCHAR' AND prefix({{ cell }}::VARCHAR, '''')
        THEN cast_to_type(regexp_replace({{ cell }}::VARCHAR, '^''({{ formula }})', '\1'), {{ cell }})
        ELSE {{ cell }}
    END AS "\1\2"$$ END
{%- endset %}

{# An open call. Without BOOLEAN among the candidates, a column of F or of NO stays as it is written. #}
{% set reader -%}
    format(CASE
        WHEN {{ is_parquet }} THEN $$read_parquet('{}', union_by_name := true$$
        WHEN {{ is_json }} THEN $$read_json('{}'$$
        ELSE $$read_csv('{}', auto_type_candidates := ['BIGINT', 'DOUBLE', 'DATE', 'TIMESTAMP', 'VARCHAR']$$
    END, replace(source, '''', ''''''))
{%- endset %}

{# DuckDB lets any folder such as tier=all overwrite a column. The files' own columns come first,
   and the folders above the dump give none. #}
{% set rows -%}
    CASE
        WHEN contains({{ folder }}, '=') THEN $$(SELECT *, {2} AS _rfair_row FROM {0}, filename := '_rfair_path',
            hive_partitioning := false)) POSITIONAL JOIN (
                SELECT COLUMNS(lambda name: NOT contains('/' || regexp_replace('{3}', '{{ partitions }}', ''), '/' || name || '='))
                FROM {0})
            )$$
        ELSE $$(SELECT *, {2} AS _rfair_row FROM {0}, filename := '_rfair_path'))$$
    END
{%- endset %}

{# A table's log says which of its files are still part of it. #}
{% set files -%}
    $$(
        SELECT file AS _rfair_path, row_number() OVER (ORDER BY
            regexp_replace(regexp_replace(file, '\d+', repeat('0', 20) || '\0', 'g'), '0*(\d{{ '{{20}}' }})', '\1', 'g') ASC, file ASC
        ) - 1 AS _rfair_file
        FROM glob('{1}')
        WHERE len(regexp_extract_all('/' || file, {{ clutter }})) <= len(regexp_extract_all('/{1}', {{ clutter }})) AND (
            SELECT CASE WHEN count(*) = 0 THEN true ELSE error(
                '{1} is in a Delta, Iceberg or Hudi table, whose folder also holds the files that were replaced. '
                || 'Make a view of the table, as with delta_scan or iceberg_scan, and name that.'
            ) END
            FROM glob(flatten(list_transform(
                [regexp_replace('{3}', '(^|/)(data/)?{{ partitions }}', '\1'), regexp_replace('{1}', '[^/]*$', '')],
                lambda root: [root || '_delta_log/*', root || 'metadata/*.metadata.json', root || '.hoodie/*']
            )))
        )
    )$$
{%- endset %}
CREATE OR REPLACE MACRO _rfair_files_sql(source) AS
format(
    concat(
        '(SELECT * EXCLUDE (_rfair_path, _rfair_row',
        CASE
            WHEN NOT regexp_matches(source, '[*?\[]') THEN '), _rfair_path AS filename, _rfair_row'
            WHEN {{ is_parquet }}
                THEN ', _rfair_file), _rfair_path AS filename, _rfair_file * {{ fragments.rows_per_file }} + _rfair_row'
            ELSE ', _rfair_file), _rfair_path AS filename, row_number() OVER (ORDER BY _rfair_file ASC, _rfair_row ASC)'
        END,
        ' AS source_row FROM (SELECT {4} FROM ', {{ rows }}, ')',
        CASE WHEN regexp_matches(source, '[*?\[]') THEN ' JOIN ' || {{ files }} || ' USING (_rfair_path)' END,
        ')'
    ),
    {{ reader }}, replace(source, '''', ''''''), {{ row_number }}, replace({{ folder }}, '''', ''''''), {{ columns }}
);
