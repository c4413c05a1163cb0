-- A query for `rows_sql` with each row's _rfair_place, within each `list_sql` if there is one.
-- `order_sql` comes from _rfair_order_sql. With `with_ties`, _rfair_first and _rfair_last are the places
-- of the row's tie. Otherwise they are NULL.
{% set by_keys = "'PARTITION BY ' || list_sql, ' ORDER BY ', order_sql" %}
CREATE OR REPLACE MACRO _rfair_sorted_sql(rows_sql, order_sql, list_sql, ties, with_ties) AS
list_transform([concat({{ by_keys }})], lambda by_keys: concat(
    'SELECT *, row_number() OVER (', by_keys, ', _rfair_tie_break ASC) AS _rfair_place, ',
    CASE
        WHEN with_ties AND ties = 'share'
            THEN concat('rank() OVER (', by_keys, ') AS _rfair_first, count(*) OVER (', by_keys, ') AS _rfair_last')
        ELSE 'NULL::BIGINT AS _rfair_first, NULL::BIGINT AS _rfair_last'
    END,
    ' FROM (SELECT *, ', _rfair_tie_break_sql(ties), ' AS _rfair_tie_break FROM (', rows_sql, '))'
))[1];
