-- Weighted rank equality of each group against the rest of its list, exact, in O(n log n).
-- In:  group_by, item_id, snapshot, group_name, exposure, utility (never NULL)
-- Out: group_by, item_id, snapshot, group_name, wre, with no row where it is undefined
--
-- Short lists are joined with themselves. Long ones go through running sums, whose differences can
-- cancel: where too few digits survive, which includes a divisor of 0, the pairs are visited too.
CREATE OR REPLACE MACRO _rfair_wre(scored, longest_joined := 500) AS TABLE
WITH _rfair_wre_ranges AS MATERIALIZED (
    SELECT
        group_by,
        item_id,
        snapshot,
        group_name,
        count(*) AS reviews,
        min(utility) AS least_u,
        max(utility) AS most_u,
        min(exposure) AS least_x,
        max(exposure) AS most_x
    FROM query_table(scored)
    GROUP BY group_by, item_id, snapshot, group_name
),

_rfair_wre_lists AS (
    SELECT
        group_by,
        item_id,
        snapshot,
        -- Small integers join and sort faster than the texts that they stand for.
        row_number() OVER ()::INTEGER AS list_id,
        sum(reviews) > longest_joined AS is_long,
        min(least_u) AS lowest,
        -- A power of two changes no digit, and keeps products of huge utilities finite.
        2 ** -ceil(log2(greatest(max(most_u), -lowest, 1e-300))) AS rescale
    FROM _rfair_wre_ranges
    GROUP BY group_by, item_id, snapshot
    HAVING count(*) > 1 AND max(most_u) > lowest AND max(most_x) > min(least_x)
),

_rfair_wre_cells AS MATERIALIZED (
    SELECT
        lists.*,
        ranges.group_name,
        row_number() OVER ()::INTEGER AS cell_id
    FROM _rfair_wre_ranges AS ranges
    INNER JOIN _rfair_wre_lists AS lists USING (group_by, item_id, snapshot)
),

_rfair_wre_points AS MATERIALIZED (
    SELECT
        cells.list_id,
        cells.cell_id,
        cells.is_long,
        reviews.exposure AS x,
        reviews.utility * cells.rescale AS u,
        reviews.utility > cells.lowest AS above_lowest
    FROM query_table(scored) AS reviews
    INNER JOIN _rfair_wre_cells AS cells USING (group_by, item_id, snapshot, group_name)
    -- With each list's rows side by side, the join of pairs stays in the CPU's cache.
    ORDER BY cells.list_id, cells.cell_id
),

_rfair_wre_long AS MATERIALIZED (
    SELECT * FROM _rfair_wre_points
    WHERE is_long
),

_rfair_wre_summed AS MATERIALIZED (
    SELECT
        *,
        divisor > 1e-5 * magnitude AS is_accurate
    FROM _rfair_wre_running_sums('_rfair_wre_long')
),

_rfair_wre_short_pairs AS (
    SELECT
        worse.cell_id AS worse_cell,
        better.cell_id AS better_cell,
        sum(abs((worse.x - better.x) * (better.u - worse.u))) AS divisor,
        -- Pairs in the right order cancel between the two sums, and inverted ones count twice.
        (divisor + sum((worse.x - better.x) * (better.u - worse.u))) / 2 AS inverted
    FROM _rfair_wre_points AS worse
    INNER JOIN _rfair_wre_points AS better
        ON worse.list_id = better.list_id AND worse.u < better.u AND worse.cell_id != better.cell_id
    -- Most reviews have no votes, and are never the better of a pair.
    WHERE better.above_lowest AND NOT better.is_long AND NOT worse.is_long
    GROUP BY worse_cell, better_cell
),

_rfair_wre_doubtful AS MATERIALIZED (
    SELECT
        list_id,
        cell_id,
        x,
        u,
        count(*) AS copies
    FROM _rfair_wre_long
    WHERE list_id IN (
        SELECT summed.list_id FROM _rfair_wre_summed AS summed
        WHERE NOT summed.is_accurate
    )
    GROUP BY ALL
),

_rfair_wre_terms AS (
    SELECT
        unnest([worse_cell, better_cell]) AS cell_id,
        unnest([inverted, -inverted]) AS numerator,
        divisor
    FROM _rfair_wre_short_pairs
    UNION ALL
    SELECT
        cell_id,
        numerator,
        divisor
    FROM _rfair_wre_summed
    WHERE is_accurate
    UNION ALL
    SELECT
        own.cell_id,
        own.copies * rest.copies * (own.x - rest.x) * abs(own.u - rest.u)
        * (sign(own.x - rest.x) != sign(own.u - rest.u))::INT AS numerator,
        own.copies * rest.copies * abs((own.x - rest.x) * (own.u - rest.u)) AS divisor
    FROM _rfair_wre_summed AS summed
    INNER JOIN _rfair_wre_doubtful AS own ON summed.cell_id = own.cell_id
    INNER JOIN _rfair_wre_doubtful AS rest
        ON own.list_id = rest.list_id AND own.cell_id != rest.cell_id
    WHERE NOT summed.is_accurate
),

_rfair_wre_values AS (
    SELECT
        cell_id,
        greatest(-1, least(1, sum(numerator) / sum(divisor))) AS wre
    FROM _rfair_wre_terms
    GROUP BY cell_id
    HAVING sum(divisor) > 0
)

SELECT
    cells.group_by,
    cells.item_id,
    cells.snapshot,
    cells.group_name,
    measured.wre
FROM _rfair_wre_cells AS cells
INNER JOIN _rfair_wre_values AS measured ON cells.cell_id = measured.cell_id;
