-- Each query's items with their attention: query, item_id, item_key, position, weight, shown.
-- Items past top_items stay, with weight 0. Without queries, it has no rows.
-- `runs` is how much a query counts: query_weight in a pooled log, and else 1.
-- Stage: by query
{% import 'fragments.jinja' as fragments %}
{% import 'checks/problems.jinja' as problems %}
CREATE OR REPLACE MACRO _rfair_query_rows(queries, item_attention, top_items, pooled, query_weight) AS TABLE
WITH _rfair_logged AS (
    SELECT * FROM query(
        'SELECT query::VARCHAR AS query, item_id, position::DOUBLE AS position,
            true AS snapshot, 0 AS reviewer, NULL::DOUBLE AS utility, NULL::DOUBLE AS observed, source_row, '
        || CASE
            WHEN queries IS NOT NULL THEN _rfair_expression_sql(coalesce(query_weight::VARCHAR, '1'))
            WHEN pooled OR query_weight IS NOT NULL
                THEN error(concat(
                    CASE WHEN pooled THEN 'pooled sums' ELSE 'query_weight weighs' END,
                    ' the queries of a log, and there is none. Give one as queries, or leave the option out.'
                ))
            ELSE '1'
        END || '::DOUBLE AS runs
        FROM ' || coalesce(
            CASE WHEN queries IS NOT NULL THEN _rfair_named_columns_sql(
                _rfair_scan_sql(queries::VARCHAR),
                [{ 'option': 'query_weight', 'sql': _rfair_expression_sql(query_weight::VARCHAR) }],
                stand_ins := ['query', 'item_id', 'position']
            ) END,
            '(SELECT '''' AS query, '''' AS item_id, 1 AS position, 1 AS source_row WHERE false)'
        )
    )
),

_rfair_results AS MATERIALIZED (
    SELECT
        results.query,
        results.item_id,
        results.position,
        results.runs,
        {{ fragments.key_text('results.item_id') }} AS item_key
    FROM _rfair_valid_rows('_rfair_logged', role := 'queries') AS results
    WHERE CASE
        WHEN results.query IS NULL THEN error('The queries have a row whose query is NULL. Name every query.')
        WHEN isfinite(results.runs) AND results.runs >= 0 THEN TRUE
        ELSE error(concat(
            'query_weight is ', coalesce(results.runs::VARCHAR, 'NULL'), ' for the query ', results.query,
            '. It counts how often a query was run, so make it a finite number, 0 or more, or filter that query out.'
        ))
    END
),

_rfair_query_lists AS (
    SELECT
        query AS item_id,
        TRUE AS snapshot,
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
    UNION ALL
    SELECT
        concat(
            'query_weight varies within the query ', query, ', from ', min(runs), ' to ', max(runs), '. Give every ',
            'row of a query the same weight, as in max(frequency) OVER (PARTITION BY query).'
        ) AS message
    FROM _rfair_results
    WHERE query_weight IS NOT NULL
    GROUP BY query
    HAVING min(runs) < max(runs)
),

-- In the join, the model could read the log's columns.
_rfair_item_curve AS (
    SELECT * FROM _rfair_attention('_rfair_results', item_attention, top_items, 'item_attention', 'top_items')
)

SELECT
    results.* REPLACE (CASE WHEN pooled THEN results.runs ELSE 1 END AS runs),
    curve.exposure AS weight,
    curve.shown
FROM _rfair_results AS results
INNER JOIN _rfair_item_curve AS curve ON results.position = curve.position
WHERE (SELECT {{ fragments.unless('count(*) > 0', 'min(faults.message)') }} FROM _rfair_query_faults AS faults);
