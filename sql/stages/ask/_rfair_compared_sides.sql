-- The lift on each side of each comparison, and the attention that is `expected`. s is its share of all.
-- Stage: overall
{% import 'stages/test/clusters.jinja' as clusters %}
CREATE OR REPLACE MACRO _rfair_compared_sides(compared_items, side_items, lifts) AS TABLE
SELECT
    own.comparison,
    own.sign,
    own.estimate,
    fsum(own.due) AS expected,
    fsum(own.got) / fsum(own.due) AS lift,
    coalesce(fsum(own.due) / fsum(own.scale * whole.got), max(lifted.s)) AS s,
    {{ clusters.is_concentrated('sum(own.spread)', 'sum(own.spread * own.spread)') }} AS is_concentrated
FROM query_table(compared_items) AS own
INNER JOIN query_table(side_items) AS whole USING (family, item_id)
INNER JOIN query_table(lifts) AS lifted ON own.own_estimate = lifted.estimate
GROUP BY own.comparison, own.sign, own.estimate;
