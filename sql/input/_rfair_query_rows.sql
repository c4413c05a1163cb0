-- Each query's items with their attention: query, item_id, item_key, position, weight, shown.
-- Items past top_items stay, with weight 0. Without queries, it has no rows.
-- Stage: by query
{% import 'fragments.jinja' as fragments %}
{% import 'checks/problems.jinja' as problems %}
CREATE OR REPLACE MACRO _rfair_query_rows(queries, item_attention, top_items) AS TABLE
WITH _rfair_logged AS (
    SELECT * FROM query(
        'SELECT query::VARCHAR AS query, item_id, position::DOUBLE AS position,
            NULL::DOUBLE AS utility, source_row
        FROM ' || coalesce(
            _rfair_scan_sql(queries::VARCHAR),
            '(SELECT '''' AS query, '''' AS item_id, 1 AS position, 1 AS source_row WHERE false)'
        )
    )
),

_rfair_results AS MATERIALIZED (
    SELECT
        results.query,
        results.item_id,
        results.position,
        {{ fragments.key_text('results.item_id') }} AS item_key
    FROM _rfair_valid_rows('_rfair_logged', role := 'queries') AS results
    WHERE CASE
        WHEN results.query IS NOT NULL THEN TRUE
        ELSE error('The queries have a row whose query is NULL. Name every query.')
    END
),

_rfair_query_lists AS (
    SELECT
        query AS item_id,
        position
    FROM _rfair_results
),

_rfair_query_faults AS (
    {% set where = "'the query ', item_id, ' has position ', position, ' more than once'" %}
    SELECT {{ problems.message('repeated position', where) }} AS message
    FROM _rfair_repeated_positions('_rfair_query_lists', TRUE)
    UNION ALL
    SELECT
        concat(
            'The query ', query, ' lists item ', item_key, ' more than once. ',
            'Give each search of a log its own name in the query column.'
        ) AS message
    FROM _rfair_results
    GROUP BY query, item_key
    HAVING count(*) > 1
)

SELECT
    results.*,
    curve.exposure AS weight,
    curve.shown
FROM _rfair_results AS results
INNER JOIN _rfair_attention(
    '_rfair_results', item_attention, top_items, 'item_attention', 'top_items'
) AS curve ON results.position = curve.position
WHERE (SELECT {{ fragments.unless('count(*) > 0', 'min(faults.message)') }} FROM _rfair_query_faults AS faults);
