-- Each query's items with their attention: query, item_id, item_key, position, weight, shown.
-- With `shares_ties`, tied items share their weight. `by_position` is that of the position alone.
-- Items past top_items stay, with weight 0. Without queries, it has no rows.
-- `runs` is how much a query counts: in a pooled log, query_weight or else the column frequency; otherwise 1.
-- Stage: by query
{% import 'fragments.jinja' as fragments %}
{% import 'checks/problems.jinja' as problems %}
{% import 'input/names.jinja' as names %}
CREATE OR REPLACE MACRO _rfair_query_rows(
    queries, item_attention, top_items, pooled, query_weight, ties, shares_ties
) AS TABLE
WITH _rfair_logged AS (
    SELECT * FROM query(
        'SELECT query::VARCHAR AS query, item_id, ' || CASE
            WHEN ties = 'source_row' THEN _rfair_in_row_order_sql('query', 'position::DOUBLE')
            ELSE 'position::DOUBLE'
        END || ' AS position, ' || CASE
            WHEN ties = 'source_row' THEN 'NULL::BIGINT AS tie_first, NULL::BIGINT AS tie_last'
            ELSE 'tie_first::BIGINT AS tie_first, tie_last::BIGINT AS tie_last'
        END || ', true AS snapshot, 0 AS reviewer, NULL::DOUBLE AS utility, NULL::DOUBLE AS observed, source_row, '
        || CASE
            WHEN queries IS NOT NULL THEN coalesce(
                _rfair_expression_sql(query_weight::VARCHAR),
                CASE WHEN pooled THEN $${{ names.first_of(['frequency'], otherwise='_rfair_one') }}$$ ELSE '1' END
            )
            WHEN pooled OR query_weight IS NOT NULL
                THEN error(concat(
                    CASE WHEN pooled THEN 'pooled sums' ELSE 'query_weight weighs' END,
                    ' the queries of a log, and there is none. Give one as queries, or leave the option out.'
                ))
            ELSE '1'
        END || '::DOUBLE AS runs
        FROM (SELECT *, NULL::BOOLEAN AS tie_first, NULL::BOOLEAN AS tie_last, 1 AS _rfair_one FROM ' || coalesce(
            CASE WHEN queries IS NOT NULL THEN _rfair_named_columns_sql(
                _rfair_scan_sql(queries::VARCHAR),
                [
                    { 'option': 'queries', 'sql': 'query, item_id, position' },
                    { 'option': 'query_weight', 'sql': _rfair_expression_sql(query_weight::VARCHAR) }
                ]
            ) END,
            '(SELECT '''' AS query, '''' AS item_id, 1 AS position, 1 AS source_row WHERE false)'
        ) || ')'
    )
),

_rfair_results AS MATERIALIZED (
    SELECT
        results.query,
        results.item_id,
        results.position,
        results.tie_first,
        results.tie_last,
        results.runs,
        {{ fragments.key_text('results.item_id') }} AS item_key
    FROM _rfair_valid_rows('_rfair_logged', role := 'queries') AS results
    WHERE CASE
        WHEN results.query IS NULL THEN error('The queries have a row whose query is NULL. Name every query.')
        WHEN isfinite(results.runs) AND results.runs >= 0 THEN TRUE
        ELSE error(concat(
            coalesce(query_weight::VARCHAR, 'frequency'), ', the query_weight, is ',
            coalesce(results.runs::VARCHAR, 'NULL'), ' for the query ', results.query,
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
    SELECT {{ problems.message('repeated position', where, is_log='TRUE') }} AS message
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
            coalesce(query_weight::VARCHAR, 'frequency'), ', the query_weight, varies within the query ', query,
            ', from ', min(runs), ' to ', max(runs), '. Give every row of a query the same query_weight, ',
            'as in max(frequency) OVER (PARTITION BY query), or 1.'
        ) AS message
    FROM _rfair_results
    WHERE query_weight IS NOT NULL OR pooled
    GROUP BY query
    HAVING min(runs) < max(runs)
),

-- In the join, the model could read the log's columns.
_rfair_item_curve AS (
    SELECT * FROM _rfair_attention('_rfair_results', item_attention, top_items, 'item_attention', 'top_items')
),

_rfair_item_ties AS (
    SELECT * FROM _rfair_shared_attention('_rfair_results', item_attention, top_items, 'item_attention', 'top_items')
    WHERE shares_ties
)

SELECT
    results.* REPLACE (
        CASE WHEN pooled THEN results.runs ELSE 1 END AS runs,
        CASE WHEN shares_ties THEN results.tie_first END AS tie_first,
        CASE WHEN shares_ties THEN results.tie_last END AS tie_last
    ),
    coalesce(sharing.exposure, curve.exposure) AS weight,
    curve.exposure AS by_position,
    curve.shown
FROM _rfair_results AS results
INNER JOIN _rfair_item_curve AS curve ON results.position = curve.position
LEFT JOIN _rfair_item_ties AS sharing ON results.tie_first = sharing.tie_first AND results.tie_last = sharing.tie_last
WHERE (SELECT {{ fragments.unless('count(*) > 0', 'min(faults.message)') }} FROM _rfair_query_faults AS faults);
