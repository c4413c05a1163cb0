-- A row per list, with its length n, its attention t, and the second and third central moments of
-- its reviews' attention. `part` is 1 over the number of lists that its item has in the slice.
-- With totals, it has a row for each reading, in which n counts more than the reviews that are `held`.
-- Stage: by item
{% import 'fragments.jinja' as fragments %}
{% import 'stages/totals/totals.jinja' as totals %}
CREATE OR REPLACE MACRO _rfair_lists(exposed_ranking, lengths, slices, hidden_reviews, has_totals, top_k) AS TABLE
WITH _rfair_powers AS (
    SELECT
        item_id,
        snapshot,
        sum(exposure) AS exposure,
        sum(exposure * exposure) AS squares,
        sum(exposure * exposure * exposure) AS cubes
    FROM query_table(exposed_ranking)
    -- The others get no attention.
    WHERE top_k IS NULL OR observed IS NOT NULL OR least(tie_first, position) <= try_cast(top_k AS DOUBLE)
    GROUP BY item_id, snapshot
),

_rfair_held_lengths AS (
    SELECT
        *,
        0 AS reading,
        0 AS hidden
    FROM query_table(lengths)
),

_rfair_read_lengths AS (
    SELECT
        item_id,
        snapshot,
        length,
        reading,
        sum(hidden) AS hidden
    FROM query_table(lengths)
    INNER JOIN {{ totals.stage('hidden_reviews') }} USING (item_id, snapshot)
    GROUP BY ALL
),

_rfair_moments AS (
    SELECT
        reading,
        item_id,
        snapshot,
        length AS held,
        length::DOUBLE + hidden AS n,
        coalesce(exposure, 0) AS t,
        t / n AS mean,
        coalesce(squares, 0) / n AS mean_square,
        coalesce(cubes, 0) / n AS mean_cube,
        -- Level attention has no variance, whatever the rounding says.
        mean_square - mean * mean > 1e-13 * mean_square AS varies
    FROM {{ totals.either("'_rfair_read_lengths'", "'_rfair_held_lengths'") }}
    LEFT JOIN _rfair_powers USING (item_id, snapshot)
)

SELECT
    slice,
    reading,
    item_id,
    snapshot,
    {{ fragments.key_text('item_id') }} AS item_key,
    1 / count(*) OVER (PARTITION BY item_id, slice, reading) AS part,
    held,
    n,
    t,
    CASE WHEN varies THEN mean_square - mean * mean ELSE 0 END AS mu2,
    CASE WHEN varies THEN mean_cube - 3 * mean * mean_square + 2 * mean ** 3 ELSE 0 END AS mu3
FROM _rfair_moments
LEFT JOIN query_table(slices) USING (item_id, snapshot);
