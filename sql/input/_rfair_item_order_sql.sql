-- The query that ranks items. rfair_rank_items runs it, and the façade stores it as a view.
-- It returns the items' columns, with _rfair_query, _rfair_item, _rfair_key_faults,
-- and the columns of _rfair_sorted_sql.
{% import 'checks/problems.jinja' as problems %}
{% import 'fragments.jinja' as fragments %}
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
{% set returned -%}
    concat(
        'SELECT *', {{ fragments.order_values('order_by') }},
        ' FROM (SELECT ', {{ distance }}, '* FROM ', _rfair_keyed_sql(scan_sql, item_id, 'items'), ') AS items',
        $$ WHERE CASE WHEN _rfair_key IS NULL THEN error({{ no_id }}) ELSE $$,
        _rfair_expression_sql(coalesce(filter_by, 'true')), ' END'
    )
{%- endset %}
CREATE OR REPLACE MACRO _rfair_item_order_sql(scan_sql, item_id, order_by, filter_by, name, near, ties := 'share') AS
concat(
    'SELECT *, ''', replace(coalesce(name, order_by), '''', ''''''), ''' AS _rfair_query, ',
    _rfair_expression_sql(item_id), ' AS _rfair_item, ',
    '''', replace(order_by, '''', ''''''), ''' AS _rfair_order, ',
    _rfair_key_faults_sql(order_by), ' AS _rfair_key_faults FROM (',
    _rfair_sorted_sql({{ returned }}, _rfair_order_sql(order_by), NULL, ties, TRUE), ') AS items', -- noqa: PRS
    $$ QUALIFY CASE
        WHEN _rfair_key_faults >= 65536 THEN error(concat(
            'NaN order key: a key of ', _rfair_order, ' is NaN for item ', _rfair_item, '. {{ problems.nan_advice }} ',
            'To rank such items last, use nullif, as in votes / nullif(total, 0).'
        ))
        WHEN count(*) OVER () > 1 AND bit_and(_rfair_key_faults) OVER () > 0 THEN error(concat(
            'NULL order key: a key of ', _rfair_order, ' is NULL or empty for every item. {{ problems.void_advice }}'
        ))
        ELSE true
    END$$
);
