-- A subquery that reads a table, view, CTE, file or glob, and has a source_row column.
-- Where the source has its own source_row, that one comes first, so the name means that one.
-- Every measure starts here, so this refuses the settings under which the macros would be wrong.
{% set compressed = '(\\.(gz|zst))?$' %}
{% set name_part = '("([^"]|"")+"|[^."]+)' %}
CREATE OR REPLACE MACRO _rfair_scan_sql(source) AS
CASE
    WHEN current_setting('default_order') ILIKE 'desc%'
        THEN error('The setting default_order would reverse every order. First run: SET default_order = ''asc'';')
    WHEN lower(current_setting('default_collation')) NOT IN ('', 'binary', 'c', 'posix')
        THEN error('The setting default_collation would merge ids and labels. First run: SET default_collation = '''';')
    WHEN 1 / 2 = 0
        THEN error('The macros were created under integer_division. Turn it off, and create them again.')
    WHEN regexp_matches(source, '{{ PARQUET_NAMES }}|\.(csv|tsv|txt|json|jsonl|ndjson){{ compressed }}$')
        THEN _rfair_files_sql(source)
    WHEN regexp_matches(source, '^[^"].*[/\\*]')
        THEN error(
            'Cannot tell the format of ' || source
            || '. End the path or glob with .parquet, .csv or .json, or make a view of it.'
        )
    -- A table's rowid is free, and numbering rows is not. The alias stands in for a view's missing
    -- rowid, and its odd type tells it from a real column of that name.
    ELSE format(
        '(SELECT * EXCLUDE (_rfair_rowid),
            CASE WHEN typeof(rowid) = ''UHUGEINT'' AND typeof(_rfair_rowid) = ''BIGINT''
                THEN try_cast(_rfair_rowid AS BIGINT) + 1 ELSE row_number() OVER () END AS source_row
        FROM (SELECT *, (row_number() OVER ())::UHUGEINT AS rowid, rowid AS _rfair_rowid FROM {}))',
        list_aggregate(
            list_transform(
                regexp_extract_all(source, '{{ name_part }}'),
                lambda part: CASE WHEN starts_with(part, '"') THEN part ELSE '"' || part || '"' END
            ),
            'string_agg', '.'
        )
    )
END;
