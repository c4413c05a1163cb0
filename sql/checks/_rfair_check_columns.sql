-- The extra columns that _rfair_warnings reads, for _rfair_narrow_sql. The hashes are the costly
-- part: they are NULL, and their checks are off, when `has_reviewer` is false or order_by is NULL.
CREATE OR REPLACE MACRO _rfair_check_columns(has_reviewer, order_by) AS [
    '_rfair_unmatched AS unmatched',
    CASE WHEN has_reviewer THEN '_rfair_authorship' ELSE 'NULL::UBIGINT' END || ' AS authorship',
    coalesce(
        'hash(_rfair_item, '
        || list_aggregate(
            list_transform(_rfair_order_terms(order_by), lambda term: term['key']), 'string_agg', ', '
        ) || ')',
        'NULL::UBIGINT'
    ) || ' AS order_key'
];
