-- Each group's sums over the items that hold it, as clusters.jinja explains.
-- Stage: by item
{% import 'stages/test/clusters.jinja' as clusters %}
CREATE OR REPLACE MACRO _rfair_item_power_sums(cells, lifts) AS TABLE
WITH _rfair_members AS (
    SELECT
        estimate,
        sum(weight * exposure - exposure_lift * written * due) AS own,
        sum(weight * exposure - written * due) AS a,
        sum(a) OVER one_item AS all_a,
        1 / count(*) OVER one_item AS part
    FROM query_table(cells)
    GROUP BY family, estimate, item_id
    WINDOW one_item AS (PARTITION BY family, item_id)
)

SELECT
    estimate,
    {{ clusters.power_sums('lifted.exposure_share') }},
    sum(part) AS items
FROM _rfair_members
INNER JOIN query_table(lifts) AS lifted USING (estimate)
GROUP BY estimate;
