-- Sums over a query's lists, per group.
--
-- In a list of n reviews, k of them the group's, with the weights w and b (blind):
--   t = the list's attention      o = the group's      e = k·t / n, its share under a shuffle
--   spread, skew = the second and third central moments of o under that shuffle
--   a = w·x − b·t / n, what a review with attention x gets beyond its due
-- Stage: by item
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_query_sums(item_rows, weights, has_snapshots) AS TABLE
-- Snapshots can repeat an item in a group, and it counts once.
WITH _rfair_copies AS (
    SELECT
        slice,
        group_by,
        item_id,
        group_name,
        count(*) AS lists,
        count(CASE WHEN reviews > 0 THEN 1 END) AS shown_lists
    FROM query_table(item_rows)
    -- A source may bring its own. Without any, the snapshot is false.
    WHERE has_snapshots OR (SELECT bool_or(snapshot::VARCHAR != 'false') FROM query_table(item_rows))
    GROUP BY ALL
),

_rfair_shuffled AS (
    SELECT
        cells.*,
        lists.* EXCLUDE (slice, item_id, snapshot),
        1 / coalesce(copies.lists, 1) AS item_part,
        CASE WHEN lists.visits > 0 AND cells.reviews > 0 THEN 1 / coalesce(copies.shown_lists, 1) END AS shown_part,
        cells.written::DOUBLE AS k,
        cells.exposure AS o,
        lists.weight AS w,
        lists.t / lists.n AS mean,
        k / lists.n * lists.t AS e,
        {{ fragments.ratio_or_0('k * (lists.n - k)', 'lists.n - 1') }} AS mixing,
        mixing * lists.mu2 AS spread,
        {{ fragments.ratio_or_0('mixing * (lists.n - 2 * k)', 'lists.n - 2') }} * lists.mu3 AS skew
    FROM query_table(item_rows) AS cells
    LEFT JOIN _rfair_copies AS copies
        ON {{ fragments.same('cells', 'copies', ['slice', 'group_by', 'item_id', 'group_name']) }}
    INNER JOIN query_table(weights) AS lists ON cells.item_id = lists.item_id AND cells.snapshot = lists.snapshot
)

SELECT
    slice,
    group_by,
    query,
    group_name,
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
    sum(e * spread) AS e_spread,
    sum(t * spread) AS t_spread,
    sum(spread) AS spread,
    sum(skew) AS skew
FROM _rfair_shuffled
GROUP BY slice, group_by, query, group_name;
