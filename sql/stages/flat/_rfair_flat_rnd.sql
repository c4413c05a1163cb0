-- rND and rKL (Yang and Stoyanovich, 2017) of each ranking and group: topic, group_name, metric, value.
--
-- At every tenth place i that is shown, c of the group's k members are above, of n candidates in all.
-- With the group first c would be least(i, k), and with it last greatest(i - (n - k), 0). A ranking
-- in which no order would make a difference to the group has no row.
{% from 'stages/flat/metrics.jinja' import x_ln %}
{% set counts = ['c', 'least(i, k)', 'greatest(i - (n - k), 0)'] %}
{% macro gap(c) -%}
    sum(exposure * abs({{ c }} / i - k / n))
{%- endmacro %}
{% macro divergence(c) -%}
    sum(exposure * ({{ x_ln(c ~ ' / i', 'k / n') }} + {{ x_ln('(i - ' ~ c ~ ') / i', '(n - k) / n') }}))
{%- endmacro %}
CREATE OR REPLACE MACRO _rfair_flat_rnd(ranked) AS TABLE
WITH _rfair_places AS (
    SELECT
        topic,
        ranking_id,
        group_name,
        weight,
        exposure,
        is_shown,
        dense_rank() OVER (PARTITION BY ranking_id ORDER BY position ASC) AS place
    FROM query_table(ranked)
),

_rfair_tens AS (
    SELECT
        topic,
        ranking_id,
        group_name,
        (place + 9) // 10 * 10 AS i,
        sum(weight) AS members,
        max(place) AS last_place,
        max(exposure) FILTER (place % 10 = 0 AND is_shown) AS tenth_exposure
    FROM _rfair_places
    GROUP BY topic, ranking_id, group_name, i
),

_rfair_sizes AS (
    SELECT
        topic,
        ranking_id,
        group_name,
        sum(members) AS k,
        max(max(last_place)) OVER (PARTITION BY ranking_id) AS n
    FROM _rfair_tens
    GROUP BY topic, ranking_id, group_name
),

_rfair_stops AS (
    SELECT
        ranking_id,
        i,
        tenth_exposure AS exposure
    FROM _rfair_tens
    WHERE tenth_exposure IS NOT NULL
    GROUP BY ALL
),

_rfair_prefixes AS (
    SELECT
        topic,
        ranking_id,
        group_name,
        i,
        k,
        n,
        exposure,
        sum(coalesce(members, 0)) OVER (PARTITION BY ranking_id, group_name ORDER BY i ASC) AS c
    FROM _rfair_sizes
    INNER JOIN _rfair_stops USING (ranking_id)
    LEFT JOIN _rfair_tens USING (topic, ranking_id, group_name, i)
    WHERE k > 0 AND k < n AND i < n
)

-- The unit of the divergence cancels.
SELECT
    topic,
    group_name,
    unnest(['rND', 'rKL']) AS metric,
    unnest([
        {% for total in (gap, divergence) %}
            {{ total(counts[0]) }} / greatest({{ total(counts[1]) }}, {{ total(counts[2]) }}){{ ',' if loop.first }}
        {% endfor %}
    ]) AS value
FROM _rfair_prefixes
GROUP BY topic, ranking_id, group_name
HAVING sum(exposure) > 0;
