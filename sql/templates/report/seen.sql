-- How many of a group's reviews readers see, and how many they would if the pages held their share of all reviews.
SELECT
    group_by,
    group_name,
    sum(cells.reviews) AS seen,
    sum(cells.places * cells.written / lists.n) AS implied
FROM (
    SELECT
        *,
        sum(reviews) OVER (PARTITION BY reading, item_id, snapshot) AS places
    FROM {{ counted_rows }}
    QUALIFY is_reported
) AS cells
SEMI JOIN {{ weights }} AS reached
    ON cells.item_id = reached.item_id AND cells.snapshot = reached.snapshot AND reached.visits > 0
INNER JOIN {{ lists }} AS lists USING (reading, item_id, snapshot)
GROUP BY group_by, group_name
ORDER BY implied ASC, group_name ASC
