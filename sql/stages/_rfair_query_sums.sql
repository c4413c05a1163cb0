-- Sums over a query's items, per group. All are additive, so lists may be summed in parts.
--
-- In a list of n reviews, k of them the group's, with item attention v:
--   t = the list's attention      o = the group's      e = k·t / n, its share under a shuffle
--   spread, skew = the second and third central moments of o under that shuffle
-- Stage: by item
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_query_sums(item_rows, weights) AS TABLE
WITH _rfair_lists AS (
    SELECT
        group_by,
        item_id,
        sum(written)::DOUBLE AS n,
        sum(exposure) AS t,
        t / n AS mean,
        sum(exposure_squared) / n AS mean_square,
        -- Level attention has no variance, whatever the rounding says.
        mean_square - mean * mean > 1e-13 * mean_square AS varies,
        CASE WHEN varies THEN mean_square - mean * mean ELSE 0 END AS mu2,
        CASE WHEN varies THEN sum(exposure_cubed) / n - 3 * mean * mean_square + 2 * mean ** 3 ELSE 0 END AS mu3
    FROM query_table(item_rows)
    GROUP BY group_by, item_id
),

_rfair_shuffled AS (
    SELECT
        cells.*,
        lists.t,
        cells.exposure AS o,
        {{ fragments.key_text('cells.item_id') }} AS item_key,
        cells.written / lists.n * lists.t AS e,
        coalesce({{ fragments.ratio('cells.written * (lists.n - cells.written)', 'lists.n - 1') }}, 0) AS mixing,
        mixing * lists.mu2 AS spread,
        coalesce({{ fragments.ratio('mixing * (lists.n - 2 * cells.written)', 'lists.n - 2') }}, 0) * lists.mu3 AS skew
    FROM query_table(item_rows) AS cells
    INNER JOIN _rfair_lists AS lists USING (group_by, item_id)
)

SELECT
    cells.group_by,
    results.query,
    cells.group_name,
    sum(cells.written)::BIGINT AS reviews,
    count(*) AS items,
    count(CASE WHEN results.shown AND cells.reviews > 0 THEN 1 END) AS shown_items,
    {% for measure in fragments.measures %}
        sum(CASE WHEN results.shown THEN results.weight * cells.{{ measure }} END) AS {{ measure }}_sum,
        count(CASE WHEN results.shown THEN cells.{{ measure }} END) AS {{ measure }}_items,
    {% endfor %}
    fsum(results.weight * cells.o) AS vo,
    fsum(results.weight * cells.e) AS ve,
    {% for factors in ['e', 'ee', 'et', 'eee', 'eet', 'ett'] %}
        fsum(cells.{{ factors | join(' * cells.') }}) AS {{ factors }},
    {% endfor %}
    sum(cells.e * cells.spread) AS e_spread,
    sum(cells.t * cells.spread) AS t_spread,
    sum(cells.spread) AS spread,
    sum(cells.skew) AS skew
FROM _rfair_shuffled AS cells
INNER JOIN query_table(weights) AS results ON cells.item_key = results.item_key
GROUP BY ALL;
