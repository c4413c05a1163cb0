-- Totals are seldom exact, so they are read in up to six ways. For each `reading`, from 0, this gives how many
-- reviews of each kind are `hidden`. `kinds` has subject, item_id, snapshot, kind, total and held.
--
-- Ratings without text are never shown, and are usually kinder. Where there are any, the odds of a lower kind
-- among written reviews are taken as 1, 3 and ⅓ times those among the rest. Totals that fall short of what
-- is held may be older than the pages, and then each reading is also taken with the pages on top of them.
CREATE OR REPLACE MACRO _rfair_readings(kinds, total_lists) AS TABLE
WITH _rfair_cumulated AS (
    SELECT
        sorts.*,
        lists.written,
        lists.with_text AS f,
        sum(sorts.total) OVER (PARTITION BY subject, item_id, snapshot ORDER BY sorts.kind NULLS LAST)
        / lists.ratings AS share
    FROM query_table(kinds) AS sorts
    INNER JOIN query_table(total_lists) AS lists USING (item_id, snapshot)
    WHERE lists.ratings > 0
),

_rfair_tilted AS (
    SELECT
        *,
        f * odds + 1 - f + share * (odds - 1) AS b,
        2 * share * odds / (b + sqrt(greatest(0, b * b - 4 * f * (odds - 1) * share * odds))) AS written_share,
        floor(written_share * written + 0.500001) AS so_far
    FROM _rfair_cumulated
    CROSS JOIN (VALUES (0, 1e0), (1, 3e0), (2, 1 / 3e0)) AS tilts (tilt, odds)
    WHERE tilts.tilt = 0 OR (SELECT min(lists.with_text) < 1 FROM query_table(total_lists) AS lists)
),

_rfair_written_counts AS (
    SELECT
        *,
        so_far - lag(so_far, 1, 0) OVER (
            PARTITION BY subject, tilt, item_id, snapshot ORDER BY kind NULLS LAST
        ) AS count
    FROM _rfair_tilted
)

SELECT
    subject,
    tilt + 3 * is_on_top::INTEGER AS reading,
    is_on_top,
    item_id,
    snapshot,
    kind,
    CASE WHEN is_on_top THEN count ELSE greatest(0, count - held) END AS hidden
FROM _rfair_written_counts
CROSS JOIN (VALUES (FALSE), (TRUE)) AS ages (is_on_top)
QUALIFY NOT ages.is_on_top OR bool_or(tilt = 0 AND held > count) OVER (PARTITION BY subject);
