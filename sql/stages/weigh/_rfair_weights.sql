-- The rows of `lists` under each query, with the attention that the item gets (`weight`), what a
-- blind order of items would give it (`blind`), and the number of searches that show it (`visits`).
-- `by_position` is its weight if ties are not shared, as in the paper's measures.
-- `due` is the attention that a blind order would give each of its reviews.
-- `query` is NULL for a pooled log, and where there is no query and all items count the same.
-- Stage: by item
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_weights(lists, query_rows, attention_sums, queries, top_items, pooled) AS TABLE
WITH _rfair_returned AS NOT MATERIALIZED (
    SELECT
        reviewed.*,
        results.query,
        results.runs * results.weight AS weight,
        results.runs * results.by_position AS by_position,
        results.runs * {{ fragments.ratio_or_0('sums.vt', 'sums.t') }} AS blind,
        results.runs * results.shown::INTEGER AS visits
    FROM query_table(lists) AS reviewed
    INNER JOIN query_table(query_rows) AS results ON reviewed.item_key = results.item_key
    LEFT JOIN query_table(attention_sums) AS sums
        ON results.query = sums.query AND {{ fragments.same('reviewed', 'sums', ['slice', 'reading']) }}
),

_rfair_weighted_lists AS (
    SELECT * FROM _rfair_returned
    WHERE NOT pooled
    UNION ALL
    SELECT
        * EXCLUDE (query, weight, by_position, blind, visits),
        NULL AS query,
        fsum(weight) AS weight,
        fsum(by_position) AS by_position,
        fsum(blind) AS blind,
        sum(visits) AS visits
    FROM _rfair_returned
    WHERE pooled
    GROUP BY ALL
    UNION ALL
    SELECT
        *,
        NULL AS query,
        1 AS weight,
        1 AS by_position,
        1 AS blind,
        1 AS visits
    FROM query_table(lists)
    WHERE CASE
        WHEN queries IS NOT NULL THEN FALSE
        WHEN top_items IS NULL THEN TRUE
        ELSE error('top_items cuts the items of a query, and there is no query. Give one, or leave top_items out.')
    END
)

SELECT
    *,
    blind * (t / n) AS due
FROM _rfair_weighted_lists;
