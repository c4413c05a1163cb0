-- ORDER BY text with NULLs last, whatever the session's default, and ties in the source's order.
--   'date desc' -> "date" desc NULLS LAST, source_row
CREATE OR REPLACE MACRO _rfair_order_sql(order_by) AS
list_aggregate(
    list_transform(
        _rfair_order_terms(order_by),
        lambda term: term['key'] || term['direction']
        || CASE WHEN term['direction'] ILIKE '%nulls%' THEN '' ELSE ' NULLS LAST' END
    ),
    'string_agg', ', '
) || ', source_row';
