-- items:  item_id  stars
--         B1       3.5
--         B2       4.5
--
-- FROM rfair_rank_items('items', 'stars DESC');
--
--   query       item_id  position  tie_first  tie_last  source_row
--   stars DESC  B2       1         1          1         2
--   stars DESC  B1       2         2          2         1
{% import 'checks/naming.jinja' as naming %}
CREATE OR REPLACE MACRO rfair_rank_items(
    items, order_by,
    {{ parameters(['item_id', 'filter_by', 'name', 'near', 'ties']) }}
) AS TABLE
WITH _rfair_ordered_items AS NOT MATERIALIZED (
    SELECT * FROM query(
        _rfair_item_order_sql({{ naming.items_sql() }}, item_id, order_by, filter_by, name, near, ties)
    )
)

SELECT * FROM query(_rfair_results_sql('FROM _rfair_ordered_items')) AS results
WHERE (
    SELECT verified.is_valid
    FROM _rfair_require_sortable('_rfair_ordered_items', order_by, role := 'items') AS verified
)
ORDER BY results.position;

COMMENT ON MACRO TABLE rfair_rank_items IS 'Ranks items as a query would, in the form that `queries` takes'; -- noqa: PRS
