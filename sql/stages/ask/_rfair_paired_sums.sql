-- For each of `differences`, sums over the clusters of its slice and of the baseline:
-- Σψ², Σψ⁴ and Σa². A cluster is the rows of `terms` that share item_id and reviewer.
-- paired.jinja has the method. The baseline is paired with itself too, which gives its totals.
{% import 'stages/ask/paired.jinja' as paired %}
CREATE OR REPLACE MACRO _rfair_paired_sums(terms, differences) AS TABLE
WITH _rfair_paired_members AS MATERIALIZED (
    SELECT
        family,
        baseline_family,
        group_number,
        item_id,
        reviewer,
        sum(own) AS own,
        sum(a) AS a
    FROM query_table(terms)
    GROUP BY family, baseline_family, group_number, item_id, reviewer
),

_rfair_baseline_members AS (
    SELECT * FROM _rfair_paired_members
    WHERE family = baseline_family
),

_rfair_paired_totals AS MATERIALIZED (
    SELECT
        family,
        baseline_family,
        item_id,
        reviewer,
        sum(a) AS a
    FROM _rfair_paired_members
    GROUP BY family, baseline_family, item_id, reviewer
),

_rfair_baseline_totals AS (
    SELECT * FROM _rfair_paired_totals
    WHERE family = baseline_family
),

_rfair_paired_clusters AS MATERIALIZED (
    SELECT
        later.family,
        later.baseline_family,
        later.item_id,
        later.reviewer,
        earlier.family IS NOT NULL AS is_shared,
        coalesce(earlier.a, 0) AS base_a,
        later.a - base_a AS a_change
    FROM _rfair_paired_totals AS later
    LEFT JOIN _rfair_baseline_totals AS earlier USING (baseline_family, item_id, reviewer)
),

_rfair_paired_slice_sums AS MATERIALIZED (
    SELECT
        {% for name, value in paired.summed.items() %}
            {% for power in value.powers %}
                {% for j in range(power + 1) %}
                    fsum({{ paired.product(value.u, power - j, value.v, j) }}) AS {{ name }}{{ power }}_{{ j }},
                {% endfor %}
                fsum({{ paired.product(value.base_v, power) }}) AS base_{{ name }}{{ power }},
            {% endfor %}
        {% endfor %}
        family
    FROM _rfair_paired_clusters
    GROUP BY family
),

-- A row for each cluster of a slice and each group that it holds, there or in the baseline.
_rfair_paired_cells AS (
    SELECT
        family,
        group_number,
        item_id,
        reviewer,
        sum(COLUMNS('own'))
    FROM (
        SELECT
            * EXCLUDE (baseline_family, a),
            0 AS base_own
        FROM _rfair_paired_members
        WHERE family != baseline_family
        UNION ALL BY NAME
        SELECT
            clusters.family,
            members.group_number,
            item_id,
            reviewer,
            -members.own AS own,
            -members.own AS base_own
        FROM _rfair_paired_clusters AS clusters
        INNER JOIN _rfair_baseline_members AS members USING (baseline_family, item_id, reviewer)
        WHERE clusters.is_shared
    )
    GROUP BY family, group_number, item_id, reviewer
),

_rfair_paired_values AS (
    SELECT
        {% for name, value in paired.summed.items() if value.own %}
            ({{ value.x }}) * {{ value.u }} + ({{ value.y }}) * {{ value.v }} AS {{ name }}_without,
            {{ name }}_without + {{ value.own }} AS {{ name }}_with,
            ({{ value.base_y }}) * {{ value.base_v }} AS base_{{ name }}_without,
            base_{{ name }}_without + base_{{ value.own }} AS base_{{ name }}_with,
        {% endfor %}
        family,
        group_number
    FROM _rfair_paired_cells
    -- Outer joins keep their order. The planner might first pair every cluster with every group.
    LEFT JOIN _rfair_paired_clusters USING (family, item_id, reviewer)
    LEFT JOIN query_table(differences) USING (family, group_number)
),

_rfair_paired_member_sums AS MATERIALIZED (
    SELECT
        {% for name, value in paired.summed.items() if value.own %}
            {% for term in [name, 'base_' ~ name] %}
                {% for power in value.powers %}
                    fsum({{ paired.product(term ~ '_with', power) }}) AS {{ term }}{{ power }}_with,
                    fsum({{ paired.product(term ~ '_without', power) }}) AS {{ term }}{{ power }}_without,
                {% endfor %}
            {% endfor %}
        {% endfor %}
        family,
        group_number
    FROM _rfair_paired_values
    GROUP BY family, group_number
)

SELECT
    {% for name, value in paired.summed.items() %}
        {% for power in value.powers %}
            {{ paired.total(name ~ power, value, power) }} AS {{ name }}{{ power }}, -- noqa: LT05
        {% endfor %}
    {% endfor %}
    compared.estimate
FROM query_table(differences) AS compared
LEFT JOIN _rfair_paired_slice_sums AS later ON compared.family = later.family
LEFT JOIN _rfair_paired_slice_sums AS earlier ON compared.baseline_family = earlier.family
LEFT JOIN _rfair_paired_member_sums AS members
    ON compared.family = members.family AND compared.group_number = members.group_number
LEFT JOIN _rfair_paired_member_sums AS base_members
    ON compared.baseline_family = base_members.family AND compared.group_number = base_members.group_number;
