-- A page of the union of the views of the registered queries.
CREATE OR REPLACE VIEW {{ page }} AS
{% for view in views %}
    SELECT * FROM {{ view | identifier }}{{ ' UNION ALL' if not loop.last }}
{% else %}
    SELECT
        NULL::VARCHAR AS query,
        NULL::VARCHAR AS item_id,
        NULL::BIGINT AS position,
        NULL::BIGINT AS tie_first,
        NULL::BIGINT AS tie_last,
        NULL::BIGINT AS source_row
    WHERE FALSE
{% endfor %}
