-- The item-level measures, and the sums that the summary needs, for every group of every list.
-- `ranked` has group_by, item_id, group_name, position and utility, and holds whole lists.
-- `wre_macro` names the macro that computes WRE. A group that top_k hides keeps its row, with
-- reviews = 0.
-- Stage: by item
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_item_rows(ranked, attention, top_k, with_wre, wre_macro) AS TABLE
WITH _rfair_review_attention AS MATERIALIZED (
    SELECT * FROM _rfair_attention(ranked, attention, top_k, 'attention', 'top_k')
),

_rfair_exposed AS NOT MATERIALIZED (
    SELECT
        reviews.group_by,
        reviews.item_id,
        reviews.group_name,
        reviews.utility,
        curve.exposure,
        curve.shown
    FROM query_table(ranked) AS reviews
    INNER JOIN _rfair_review_attention AS curve ON reviews.position = curve.position
),

_rfair_cells AS (
    SELECT
        group_by,
        item_id,
        group_name,
        count(*) AS written,
        count(CASE WHEN shown THEN 1 END) AS reviews,
        sum(exposure) AS exposure,
        sum(exposure * exposure) AS exposure_squared,
        sum(exposure * exposure * exposure) AS exposure_cubed,
        favg(CASE WHEN shown THEN utility END) AS mean_utility
    FROM _rfair_exposed
    GROUP BY group_by, item_id, group_name
),

_rfair_scored AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed
    WHERE shown AND utility IS NOT NULL
),

_rfair_cell_wre AS (
    SELECT * FROM query(CASE
        WHEN with_wre THEN 'FROM ' || wre_macro || '(''_rfair_scored'')'
        ELSE 'SELECT *, NULL::DOUBLE AS wre FROM _rfair_scored LIMIT 0'
    END)
)

SELECT
    cells.* EXCLUDE (mean_utility),
    {{ fragments.ratio('cells.exposure', 'cells.reviews') }} AS exp_avg,
    {{ fragments.ratio('cells.exposure', 'top_of_list.best_exposure') }} AS exp_ratio,
    CASE WHEN cells.mean_utility > 0 THEN exp_ratio / cells.mean_utility END AS treat_ratio,
    inversions.wre
FROM _rfair_cells AS cells
LEFT JOIN _rfair_review_attention AS top_of_list ON cells.reviews = top_of_list.position
LEFT JOIN _rfair_cell_wre AS inversions USING (group_by, item_id, group_name);
