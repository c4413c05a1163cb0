-- The query-level measures. Under snapshots, an item's value is the mean over its lists.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_query_level(query_sums, query_rows, "normalize", pooled, is_sliced) AS TABLE
WITH _rfair_query_attention AS (
    SELECT
        CASE WHEN NOT pooled THEN query END AS query,
        sum(runs * by_position) AS total
    FROM query_table(query_rows)
    GROUP BY ALL
),

_rfair_means AS (
    SELECT
        sums.slice,
        sums.group_by,
        sums.query,
        sums.group_name,
        round(sums.shown_parts)::BIGINT AS items,
        -- With no query there is no item attention to divide by: the value is the mean over items.
        {% for measure in fragments.measures %}
            sums.{{ measure }}_sum / nullif(
                CASE
                    WHEN "normalize" = 'count' OR queries.total IS NULL THEN sums.{{ measure }}_items
                    ELSE queries.total
                END,
                0
            ) AS {{ measure }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM query_table(query_sums) AS sums
    LEFT JOIN _rfair_query_attention AS queries ON sums.query IS NOT DISTINCT FROM queries.query
    WHERE
        CASE
            WHEN "normalize" IN ('count', 'exposure') THEN TRUE
            ELSE error(concat('normalize is "count" or "exposure", not "', "normalize", '".'))
        END
        AND sums.shown_parts > 0
    -- These are of the reviews in hand, and the same in every reading.
    QUALIFY sums.reading = min(sums.reading) OVER (PARTITION BY sums.group_by)
)

SELECT {{ fragments.columns_if({'slice': 'is_sliced'}) }}
FROM _rfair_means
ORDER BY {{ fragments.by_slice }}, group_by, query, group_name;
