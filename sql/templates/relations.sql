-- What changes when a table grows, or a table or a source's view is replaced or altered.
SELECT
    table_oid AS object_id,
    sql,
    estimated_size
FROM duckdb_tables()
WHERE NOT temporary AND table_name != 'rfair_meta'
UNION ALL
SELECT
    view_oid AS object_id,
    sql,
    NULL AS estimated_size
FROM duckdb_views()
WHERE view_name IN ('rfair_reviews', 'rfair_items', 'rfair_reviewers')
ORDER BY ALL
