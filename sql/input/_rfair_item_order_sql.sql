-- The query that ranks items. rfair_rank_items runs it, and the façade stores it as a view.
-- It returns the items' columns, with _rfair_query, _rfair_item and _rfair_position.
{% import 'checks/problems.jinja' as problems %}
{% set distance -%}
    CASE
        WHEN near IS NULL THEN ''
        WHEN
            len(near::DOUBLE[]) = 2
            AND abs((near::DOUBLE[])[1]) <= 90 AND abs((near::DOUBLE[])[2]) <= 180
            THEN concat(
                'rfair_distance_km(latitude, longitude, ',
                (near::DOUBLE[])[1], ', ', (near::DOUBLE[])[2], ') AS distance, '
            )
        ELSE error('near takes a latitude and a longitude, in degrees, in that order.')
    END
{%- endset %}
{% set no_id = problems.message('NULL item id', "'row ', source_row, ' of the items'") %}
CREATE OR REPLACE MACRO _rfair_item_order_sql(scan_sql, item_id, order_by, filter_by, name, near) AS
concat(
    'SELECT *, ''', replace(coalesce(name, order_by), '''', ''''''), ''' AS _rfair_query, ',
    _rfair_expression_sql(item_id), ' AS _rfair_item, ',
    'row_number() OVER (ORDER BY ', _rfair_order_sql(order_by), ') AS _rfair_position',
    ' FROM (SELECT ', {{ distance }}, '* FROM ', _rfair_keyed_sql(scan_sql, item_id, 'items'), ') AS items',
    $$ WHERE CASE WHEN _rfair_key IS NULL THEN error({{ no_id }}) ELSE $$,
    _rfair_expression_sql(coalesce(filter_by, 'true')), ' END'
);
