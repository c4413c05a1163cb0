-- A row for each group of each list under each query, with what its reviews need to know of both.
-- Stage: by item
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_cells(counted_rows, weights, lifts) AS TABLE
SELECT
    estimates.family,
    estimates.estimate,
    cells.group_by,
    cells.item_id,
    cells.snapshot,
    cells.group_name,
    cells.written,
    cells.hidden,
    cells.exposure,
    lists.weight,
    lists.due,
    lists.n,
    lists.t / lists.n AS mean,
    lists.mu2,
    estimates.is_concentrated,
    estimates.exposure_lift
FROM query_table(counted_rows) AS cells
INNER JOIN query_table(weights) AS lists
    ON cells.reading = lists.reading AND cells.item_id = lists.item_id AND cells.snapshot = lists.snapshot
-- An outer join keeps its place. Made first, this one would pair every list with every query.
LEFT JOIN query_table(lifts) AS estimates
    ON
        {{ fragments.same('cells', 'estimates', ['slice', 'group_by', 'reading', 'group_name']) }}
        AND lists.query IS NOT DISTINCT FROM estimates.query;
