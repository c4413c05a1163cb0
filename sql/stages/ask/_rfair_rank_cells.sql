-- The rows of `strata`, each with its `rank_cell`. A ranker acts on a covariate's rank within a list, which bins
-- over all reviews miss. So each list is ranked by the attention that the terms predict, and a cell holds like
-- ranks in lists of like length. Labels alone predict nothing, and give one cell.
-- Stage: overall
{% import 'stages/ask/terms.jinja' as terms %}
CREATE OR REPLACE MACRO _rfair_rank_cells(strata, regression) AS TABLE
WITH _rfair_slopes AS MATERIALIZED (
    SELECT
        family,
        terms,
        {{ terms.spread('slopes') }}
    FROM query_table(regression)
),

_rfair_predicted AS (
    SELECT
        reviews.*,
        fit.terms > 0 AS has_terms,
        -- Rounding must break no tie.
        round({{ terms.fitted('fit.slopes') }}, 12) AS prediction
    FROM query_table(strata) AS reviews
    INNER JOIN _rfair_slopes AS fit USING (family)
)

SELECT
    * EXCLUDE (has_terms, prediction),
    CASE
        WHEN NOT has_terms THEN 0
        ELSE
            256 * floor(log2(count(*) OVER (best_first ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)))
            + floor(4 * log2((rank() OVER best_first + count(*) OVER best_first) / 2) + 1e-9)
    END::SMALLINT AS rank_cell
FROM _rfair_predicted
WINDOW best_first AS (PARTITION BY family, list ORDER BY prediction DESC);
