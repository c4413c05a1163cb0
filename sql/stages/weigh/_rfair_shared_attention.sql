-- For each tie among the rows of `positioned`, the mean attention of its positions: tie_first, tie_last,
-- exposure. A tie that lies wholly past the cut-off has no row.
--
-- lists:  tie_first  tie_last
--         1          1
--         2          5
--
-- FROM _rfair_shared_attention('lists', '1 / position', 2, 'attention', 'top_k');
--
--   tie_first  tie_last  exposure
--   2          5         0.125
CREATE OR REPLACE MACRO _rfair_shared_attention(positioned, model, cut_off, model_option, cut_off_option) AS TABLE
WITH _rfair_spans AS MATERIALIZED (
    SELECT DISTINCT
        tie_first,
        tie_last
    FROM query_table(positioned)
    WHERE tie_first < tie_last AND coalesce(tie_first <= try_cast(cut_off AS DOUBLE), TRUE)
),

_rfair_spanned AS (
    SELECT unnest(range(1, max(tie_last) + 1)) AS position FROM _rfair_spans
),

_rfair_running AS MATERIALIZED (
    SELECT
        position,
        exposure,
        fsum(exposure) OVER (ORDER BY position) AS so_far
    FROM _rfair_attention('_rfair_spanned', model, cut_off, model_option, cut_off_option)
)

SELECT
    spans.tie_first,
    spans.tie_last,
    (opening.exposure + (closing.so_far - opening.so_far)) / (spans.tie_last - spans.tie_first + 1) AS exposure
FROM _rfair_spans AS spans
INNER JOIN _rfair_running AS opening ON spans.tie_first = opening.position
INNER JOIN _rfair_running AS closing ON spans.tie_last = closing.position;
