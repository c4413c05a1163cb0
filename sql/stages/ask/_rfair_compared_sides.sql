-- The rows of `halves` that hold the group, with its lift, the attention that it is `expected` to get, and its share s.
-- Stage: overall
{% import 'stages/test/clusters.jinja' as clusters %}
CREATE OR REPLACE MACRO _rfair_compared_sides(halves, compared_items, side_items, lifts) AS TABLE
WITH _rfair_side_sums AS MATERIALIZED (
    SELECT
        own.side,
        fsum(own.due) AS expected,
        fsum(own.got) / expected AS lift,
        expected / fsum(own.scale * whole.got) AS s,
        {{ clusters.is_concentrated('sum(own.spread)', 'sum(own.spread * own.spread)') }} AS is_concentrated
    FROM query_table(compared_items) AS own
    INNER JOIN query_table(side_items) AS whole USING (family, item_id)
    GROUP BY own.side
)

SELECT
    half.*,
    sums.* EXCLUDE (side) REPLACE (coalesce(sums.s, lifted.s) AS s)
FROM query_table(halves) AS half
INNER JOIN _rfair_side_sums AS sums USING (side)
INNER JOIN query_table(lifts) AS lifted ON half.own_estimate = lifted.estimate;
