-- Each item in each family: its reviews, the attention that they get, and whether the order matters in it.
-- Within items, only the order of its reviews can.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_side_items(cells, lifts) AS TABLE
SELECT
    cell.family,
    cell.item_id,
    sum(cell.written) AS reviews,
    sum(cell.weight * cell.exposure) AS got,
    bool_or(cell.weight * cell.mu2 > 0) AS is_ordered_within,
    is_ordered_within OR sum(cell.written * (cell.weight * cell.mean - cell.due) ** 2) > 1e-24 * max(lifted.all_aa)
        AS is_ordered
FROM query_table(cells) AS cell
INNER JOIN query_table(lifts) AS lifted USING (estimate)
GROUP BY cell.family, cell.item_id;
