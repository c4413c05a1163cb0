-- The public columns of a query, from the rows of _rfair_item_order_sql.
CREATE OR REPLACE MACRO _rfair_results_sql(ordered_sql) AS
'SELECT _rfair_query AS query, _rfair_item AS item_id, _rfair_place AS position,
    coalesce(_rfair_first, _rfair_place) AS tie_first, coalesce(_rfair_last, _rfair_place) AS tie_last, source_row
FROM (' || ordered_sql || ')';
