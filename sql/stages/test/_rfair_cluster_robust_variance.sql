-- The clustered variance of each lift: estimate, variance, df. Beside it are the design_effect,
-- and what the test between items takes: their number, and their Σψ².
-- Stage: overall
{% import 'stages/test/clusters.jinja' as clusters %}
CREATE OR REPLACE MACRO _rfair_cluster_robust_variance(
    lifts, item_power_sums, reviewer_powers, unit_sums, design_effects
) AS TABLE
-- A single review's `own` is a + rest·due.
WITH _rfair_unit_totals AS (
    SELECT
        estimate,
        1 - lifted.exposure_lift AS rest,
        lifted.aa + coalesce(more.a_a, 0) AS a2,
        lifted.aa + 2 * rest * lifted.a_due + rest * rest * lifted.due_due + coalesce(more.own_own, 0)
        - 2 * lifted.exposure_share * (lifted.aa + rest * lifted.a_due + coalesce(more.own_a, 0)) AS psi2,
        lifted.k + coalesce(more.shares, 0) AS shares,
        lifted.k + coalesce(more.shares2, 0) AS own_shares2
    FROM query_table(lifts) AS lifted
    LEFT JOIN query_table(unit_sums) AS more USING (estimate)
),

_rfair_lift_moments AS MATERIALIZED (
    SELECT
        estimate,
        nullif(lifted.expected, 0) AS scale,
        round(sum(by_item.items) OVER one_family) AS items,
        least(
            by_item.ordered_items, round(sum(by_item.ordered_parts) OVER one_family) - by_item.pure_items
        ) AS telling_items,
        bursts.design_effect,
        {% for level, sums in [('item', 'by_item'), ('reviewer', 'by_reviewer')] %}
            {% for power in [2, 4] %}
                {{ clusters.total(sums ~ '.psi' ~ power, sums ~ '.a' ~ power, power) }}
                / scale ** {{ power }} AS {{ level }}{{ power }},
            {% endfor %}
        {% endfor %}
        {{ clusters.total('by_unit.psi2', 'by_unit.a2', 2) }} / scale ** 2 AS unit2,
        sum(by_reviewer.a2 - by_unit.a2) OVER one_family / scale ** 2 AS pairs_a,
        {{ clusters.squares('by_reviewer.own_shares2', 'by_reviewer.shares2') }}
        - {{ clusters.squares('by_unit.own_shares2', 'by_unit.shares') }} AS pairs_h,
        round(sum(by_reviewer.shares2 - by_unit.shares) OVER one_family) AS pairs
    FROM query_table(lifts) AS lifted
    INNER JOIN query_table(item_power_sums) AS by_item USING (estimate)
    INNER JOIN query_table(reviewer_powers) AS by_reviewer USING (estimate)
    INNER JOIN _rfair_unit_totals AS by_unit USING (estimate)
    LEFT JOIN query_table(design_effects) AS bursts USING (estimate)
    WINDOW one_family AS (PARTITION BY lifted.family)
)

SELECT
    clustered.*,
    moments.design_effect,
    moments.telling_items,
    moments.item2
FROM _rfair_clustered('_rfair_lift_moments') AS clustered
INNER JOIN _rfair_lift_moments AS moments USING (estimate);
