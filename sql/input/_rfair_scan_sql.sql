-- A subquery that reads a table, view, CTE, file or glob, and has a source_row column.
-- Where the source has its own source_row, that one comes first, so the name means that one.
{% set compressed = '(\\.(gz|zst))?$' %}
{% set name_part = '("([^"]|"")+"|[^."]+)' %}
CREATE OR REPLACE MACRO _rfair_scan_sql(source) AS
CASE
    WHEN regexp_matches(source, '(?i)\.(parquet|parq|pq)$')
        THEN format(
            '(SELECT *, filename, (file_index::BIGINT << 40) + file_row_number + 1 AS source_row
            FROM read_parquet(''{}'', union_by_name := true))',
            replace(source, '''', '''''')
        )
    -- Without BOOLEAN among the candidates, a column of F or of NO stays as it is written.
    WHEN regexp_matches(source, '(?i)\.(csv|tsv|txt){{ compressed }}')
        THEN format(
            '(SELECT *, filename, row_number() OVER () AS source_row FROM read_csv(''{}'',
            auto_type_candidates := [''BIGINT'', ''DOUBLE'', ''DATE'', ''TIMESTAMP'', ''VARCHAR'']))',
            replace(source, '''', '''''')
        )
    WHEN regexp_matches(source, '(?i)\.(json|jsonl|ndjson){{ compressed }}')
        THEN format(
            '(SELECT *, filename, row_number() OVER () AS source_row FROM read_json(''{}''))',
            replace(source, '''', '''''')
        )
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
