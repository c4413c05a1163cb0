-- SQL for a position, once each tie that the rows record is put in the order of source_row.
CREATE OR REPLACE MACRO _rfair_in_row_order_sql(list_sql, position_sql) AS
concat(
    'coalesce(tie_first::BIGINT - 1 + row_number() OVER (PARTITION BY ', list_sql,
    ', tie_first ORDER BY source_row ASC), ', position_sql, ')'
);
