-- ORDER BY text with NULLs last, whatever the session's default. It reads each key from a column,
-- _rfair_order_1, _rfair_order_2, …, so that several windows agree even under random().
--
-- SELECT _rfair_order_sql('date desc') AS sql;
--
--   sql
--   _rfair_order_1 desc NULLS LAST
CREATE OR REPLACE MACRO _rfair_order_sql(order_by) AS
coalesce(
    list_aggregate(
        list_transform( -- noqa: LT01
            _rfair_order_terms(order_by), -- noqa: PRS
            lambda term, number: CASE
                -- In a window, 3 does not mean the third column, and ranks nothing.
                WHEN regexp_full_match(term['key'], '\(\s*(\d*|''[^'']*'')\s*\)')
                    THEN error(concat(
                        'order_by has the constant ', term['key'], ', which ranks nothing. ',
                        'Name a column, without single quotes.'
                    ))
                ELSE concat(
                    '_rfair_order_', number,
                    CASE WHEN NOT regexp_matches(term['direction'], '(?i)asc|desc') THEN ' ASC' END,
                    term['direction'],
                    CASE WHEN term['direction'] NOT ILIKE '%nulls%' THEN ' NULLS LAST' END
                )
            END
        ),
        'string_agg', ', '
    ),
    error('order_by is empty. Give ORDER BY text, such as "date DESC".')
);
