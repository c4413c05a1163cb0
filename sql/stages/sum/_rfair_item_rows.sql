-- The item-level measures, and the sums that the summary needs, for every group of every list.
-- `wre_macro` names the macro that computes WRE. A group that top_k hides keeps its row, with
-- reviews = 0.
-- Stage: by item
{% import 'checks/unlabelled.jinja' as unlabelled %}
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_item_rows(
    exposed_reviews, positions, slices, attention, top_k, with_wre, wre_macro
) AS TABLE
WITH _rfair_cells AS (
    SELECT
        group_by,
        item_id,
        snapshot,
        group_name,
        count(*) AS written,
        count(CASE WHEN shown THEN 1 END) AS reviews,
        count(CASE WHEN shown THEN by_position END) AS positioned,
        sum(by_position) AS by_position,
        sum(exposure) AS exposure,
        sum(exposure * exposure) AS exposure_squared,
        favg(CASE WHEN shown THEN utility END) AS mean_utility
    FROM query_table(exposed_reviews)
    GROUP BY group_by, item_id, snapshot, group_name
    HAVING {{ unlabelled.refused('bool_or(shown)') }}
),

_rfair_scored AS NOT MATERIALIZED (
    SELECT * REPLACE (by_position AS exposure) FROM query_table(exposed_reviews)
    -- A plain `shown` would make the join in `exposed_reviews` an inner one.
    WHERE shown IS NOT FALSE AND utility IS NOT NULL AND position IS NOT NULL
),

_rfair_cell_wre AS (
    SELECT * FROM query(CASE
        WHEN with_wre THEN 'FROM ' || wre_macro || '(''_rfair_scored'')'
        ELSE 'SELECT *, NULL::DOUBLE AS wre FROM _rfair_scored LIMIT 0'
    END)
)

SELECT
    lists.* EXCLUDE (item_id, snapshot),
    cells.* EXCLUDE (positioned, by_position, mean_utility),
    {{ fragments.ratio('cells.by_position', 'cells.positioned') }} AS exp_avg,
    {{ fragments.ratio('cells.by_position', 'top_of_list.best_exposure') }} AS exp_ratio,
    CASE WHEN cells.mean_utility > 0 THEN exp_ratio / cells.mean_utility END AS treat_ratio,
    inversions.wre
FROM _rfair_cells AS cells
LEFT JOIN _rfair_review_attention(positions, attention, top_k) AS top_of_list
    ON cells.positioned = top_of_list.position
LEFT JOIN _rfair_cell_wre AS inversions USING (group_by, item_id, snapshot, group_name)
LEFT JOIN query_table(slices) AS lists USING (item_id, snapshot);
