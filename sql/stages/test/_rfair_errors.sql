-- The clustered variance of each lift: estimate, variance, df, quantile.
-- Stage: overall
{% import 'stages/test/clusters.jinja' as clusters %}
CREATE OR REPLACE MACRO _rfair_errors(lifts, item_power_sums, reviewer_power_sums) AS TABLE
WITH _rfair_lift_moments AS (
    SELECT
        estimate,
        nullif(lifted.expected, 0) AS scale,
        round(sum(by_item.items) OVER one_family) AS items,
        {% for level, sums in [('item', 'by_item'), ('reviewer', 'by_reviewer')] %}
            {% for power in [2, 4] %}
                {{ clusters.total(sums ~ '.psi' ~ power, sums ~ '.a' ~ power, power) }}
                / scale ** {{ power }} AS {{ level }}{{ power }},
            {% endfor %}
        {% endfor %}
        {{ clusters.total('by_reviewer.unit_psi2', 'by_reviewer.unit_a2', 2) }} / scale ** 2 AS unit2,
        sum(by_reviewer.a2 - by_reviewer.unit_a2) OVER one_family / scale ** 2 AS pairs_a,
        {{ clusters.squares('by_reviewer.own_units2', 'by_reviewer.units2') }}
        - {{ clusters.squares('by_reviewer.unit_shares', 'by_reviewer.units') }} AS pairs_h,
        round(sum(by_reviewer.units2 - by_reviewer.units) OVER one_family) AS pairs
    FROM query_table(lifts) AS lifted
    INNER JOIN query_table(item_power_sums) AS by_item USING (estimate)
    INNER JOIN query_table(reviewer_power_sums) AS by_reviewer USING (estimate)
    WINDOW one_family AS (PARTITION BY lifted.family)
)

SELECT * FROM _rfair_clustered('_rfair_lift_moments');
