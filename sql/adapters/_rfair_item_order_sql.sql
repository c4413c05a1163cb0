-- The query that ranks items. rfair_rank_items runs it, and the façade stores it as a view.
-- It returns the items' columns, with _rfair_query, _rfair_item and _rfair_position.
{% import 'problems.jinja' as problems %}
CREATE OR REPLACE MACRO _rfair_item_order_sql(scan_sql, item_id, order_by, filter_by, name, near) AS
format(
    $$SELECT *, '{0}' AS _rfair_query, {1} AS _rfair_item,
        row_number() OVER (ORDER BY {2}) AS _rfair_position
    FROM (SELECT {3}* FROM {4}) AS items
    WHERE CASE WHEN _rfair_key IS NULL
        THEN error({{ problems.message('NULL item id', "'row ', source_row, ' of the items'") }})
        ELSE {5} END$$,
    replace(coalesce(name, order_by), '''', ''''''),
    _rfair_expression_sql(item_id),
    _rfair_order_sql(order_by),
    CASE
        WHEN near IS NULL THEN ''
        WHEN
            len(near::DOUBLE[]) = 2
            AND abs((near::DOUBLE[])[1]) <= 90 AND abs((near::DOUBLE[])[2]) <= 180
            THEN format(
                'rfair_distance_km(latitude, longitude, {}, {}) AS distance, ',
                (near::DOUBLE[])[1], (near::DOUBLE[])[2]
            )
        ELSE error('near takes a latitude and a longitude, in degrees, in that order.')
    END,
    _rfair_keyed_sql(scan_sql, item_id, 'items'),
    _rfair_expression_sql(coalesce(filter_by, 'true'))
);
