-- Sums over a query's lists, per group.
--
-- In a list of n reviews, k of them the group's, with the weights w and b (blind):
--   t = the list's attention      o = the group's      e = k·t / n, its share under a shuffle
--   spread, skew = the second and third central moments of o under that shuffle
--   within_lists2 = the sum over items of the square of their w²·spread
--   a = w·x − b·t / n, what a review with attention x gets beyond its due
-- Stage: by item
{% import 'fragments.jinja' as fragments %}
{% macro mixing(k, n) -%}
    {{ fragments.ratio_or_0(k ~ ' * (' ~ n ~ ' - ' ~ k ~ ')', n ~ ' - 1') }}
{%- endmacro %}
CREATE OR REPLACE MACRO _rfair_query_sums(counted_rows, lists, weights) AS TABLE
-- Snapshots can repeat an item in a group, and it counts once.
WITH _rfair_copies AS (
    SELECT
        cells.slice,
        cells.group_by,
        reading,
        item_id,
        cells.group_name,
        count(*) AS list_count,
        count(CASE WHEN cells.reviews > 0 THEN 1 END) AS shown_lists,
        sum({{ mixing('cells.written::DOUBLE', 'whole.n') }} * whole.mu2) AS item_spread
    FROM query_table(counted_rows) AS cells
    INNER JOIN query_table(lists) AS whole USING (reading, item_id, snapshot)
    WHERE whole.part < 1
    GROUP BY ALL
),

_rfair_shuffled AS (
    SELECT
        cells.*,
        weighed.* EXCLUDE (slice, reading, item_id, snapshot),
        1 / coalesce(copies.list_count, 1) AS item_part,
        CASE WHEN weighed.visits > 0 AND cells.reviews > 0 THEN 1 / coalesce(copies.shown_lists, 1) END AS shown_part,
        cells.written::DOUBLE AS k,
        cells.exposure AS o,
        weighed.weight AS w,
        weighed.t / weighed.n AS mean,
        k / weighed.n * weighed.t AS e,
        {{ mixing('k', 'weighed.n') }} AS mixing,
        mixing * weighed.mu2 AS spread,
        coalesce(copies.item_spread, spread) AS item_spread,
        {{ fragments.ratio_or_0('mixing * (weighed.n - 2 * k)', 'weighed.n - 2') }} * weighed.mu3 AS skew
    FROM query_table(counted_rows) AS cells
    LEFT JOIN _rfair_copies AS copies
        ON {{ fragments.same('cells', 'copies', ['slice', 'group_by', 'reading', 'item_id', 'group_name']) }}
    INNER JOIN query_table(weights) AS weighed
        ON cells.reading = weighed.reading AND cells.item_id = weighed.item_id AND cells.snapshot = weighed.snapshot
)

SELECT
    slice,
    group_by,
    query,
    reading,
    group_name,
    is_subject,
    sum(k) AS k,
    sum(item_part) AS item_parts,
    sum(shown_part) AS shown_parts,
    {% for measure in fragments.measures %}
        sum(CASE WHEN visits > 0 THEN part * by_position * {{ measure }} END) AS {{ measure }}_sum,
        sum(CASE WHEN {{ measure }} IS NOT NULL THEN part * visits END) AS {{ measure }}_items,
    {% endfor %}
    {% for factors in ['wo', 'we', 'e', 'ee', 'et', 'eee', 'eet', 'ett', 'kk', 'kn'] %}
        fsum({{ factors | join(' * ') }}) AS {{ factors }},
    {% endfor %}
    fsum(k * due) AS be,
    sum(w * w * exposure_squared - 2 * w * due * o + k * due * due) AS aa,
    sum((w * o - k * due) * due) AS a_due,
    sum(k * due * due) AS due_due,
    sum(k * (w * mean - due) * (w * mean - due)) AS between_lists,
    sum(w * w * spread) AS within_lists,
    sum(w * w * spread * w * w * item_spread) AS within_lists2,
    sum(e * spread) AS e_spread,
    sum(t * spread) AS t_spread,
    sum(spread) AS spread,
    sum(skew) AS skew
FROM _rfair_shuffled
GROUP BY slice, group_by, query, reading, group_name, is_subject;
