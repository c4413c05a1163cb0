-- A subquery that reads a macro's source. `with_whole_rows` adds each row as a struct.
CREATE OR REPLACE MACRO _rfair_reviews_sql(source, with_whole_rows := FALSE) AS
concat(
    '(SELECT *',
    CASE WHEN with_whole_rows THEN ', _rfair_source AS _rfair_whole_row' END,
    ' FROM ', _rfair_scan_sql(source), ' AS _rfair_source)'
);
