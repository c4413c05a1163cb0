-- For each `reading`, from 0, how many reviews of each list and value y are on no page.
-- Stage: overall
{% import 'stages/totals/totals.jinja' as totals %}
CREATE OR REPLACE MACRO _rfair_hidden_ratings(total_rows, total_lists, coverage, valued, value_name) AS TABLE
WITH _rfair_value_counts AS (
    SELECT
        0 AS subject,
        item_id,
        snapshot,
        kind,
        coalesce(fsum(counts.total), 0) AS total,
        count(counts.x) AS held
    FROM (
        SELECT
            lists.item_id,
            lists.snapshot,
            published.value AS kind,
            published.total
        FROM query_table(total_rows) AS published
        INNER JOIN query_table(total_lists) AS lists ON {{ totals.of_list }}
        UNION ALL BY NAME
        SELECT * RENAME (y AS kind) FROM query_table(valued)
        SEMI JOIN ({{ totals.covered_lists }}) USING (item_id, snapshot)
    ) AS counts
    WHERE (SELECT covered.items_with_totals > 0 FROM query_table(coverage) AS covered)
    GROUP BY item_id, snapshot, kind
    QUALIFY CASE
        WHEN sum(count(counts.total)) OVER (PARTITION BY kind) > 0 THEN TRUE
        ELSE {{ totals.unknown_kind("'The value ', value_name", 'kind') }}
    END
)

SELECT
    reading,
    item_id,
    snapshot,
    kind AS y,
    hidden
FROM _rfair_readings('_rfair_value_counts', total_lists)
WHERE kind IS NOT NULL;
