-- The query-level measures.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_query_level(query_sums, weights, "normalize") AS TABLE
WITH _rfair_query_attention AS (
    SELECT
        query,
        sum(weight) AS total
    FROM query_table(weights)
    GROUP BY query
)

SELECT
    sums.group_by,
    sums.query,
    sums.group_name,
    sums.shown_items AS items,
    -- With no query there is no item attention to divide by: the value is the mean over items.
    {% for measure in fragments.measures %}
        sums.{{ measure }}_sum / nullif(
            CASE
                WHEN "normalize" = 'count' OR sums.query IS NULL THEN sums.{{ measure }}_items
                ELSE queries.total
            END,
            0
        ) AS {{ measure }}{{ ',' if not loop.last }}
    {% endfor %}
FROM query_table(query_sums) AS sums
INNER JOIN _rfair_query_attention AS queries ON sums.query IS NOT DISTINCT FROM queries.query
WHERE
    CASE
        WHEN "normalize" IN ('count', 'exposure') THEN TRUE
        ELSE error(concat('normalize is "count" or "exposure", not "', "normalize", '".'))
    END
    AND sums.shown_items > 0
ORDER BY sums.group_by, sums.query, sums.group_name;
