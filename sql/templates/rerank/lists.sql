-- The lists, numbered from 0: one query's items in its order, reviewed or not, or else every list.
SELECT
    lists.slice,
    lists.item_id,
    lists.snapshot,
    coalesce(lists.n, 0)::BIGINT AS length,
    {% if query_rows %}
        results.query,
        results.weight,
        results.position,
        results.tie_first,
        results.tie_last,
        results.item_id AS query_item,
        row_number() OVER (ORDER BY results.position, lists.snapshot) - 1 AS list
    FROM {{ query_rows | identifier }} AS results
    LEFT JOIN {{ weights | identifier }} AS lists ON results.item_key = lists.item_key
    {% else %}
        lists.query,
        lists.weight,
        NULL::BIGINT AS position,
        NULL::BIGINT AS tie_first,
        NULL::BIGINT AS tie_last,
        lists.item_id AS query_item,
        row_number() OVER (ORDER BY lists.item_id, lists.snapshot) - 1 AS list
    FROM {{ weights | identifier }} AS lists
    {% endif %}
