-- The rows of `strata`, each with its `rank_cell`. A ranker acts on a covariate's rank within a list, which bins
-- over all reviews miss. So each list is ranked by the attention that the terms predict, and a cell holds like
-- ranks in lists of like length. Labels alone predict nothing, and give one cell.
-- Stage: overall
{% import 'stages/ask/terms.jinja' as terms %}
CREATE OR REPLACE MACRO _rfair_rank_cells(strata, list_terms, regression) AS TABLE
WITH _rfair_predicted AS (
    SELECT
        reviews.* EXCLUDE ({{ terms.each('z_#') }}),
        fit.terms,
        -- Rounding must break no tie.
        round({{ terms.fitted('fit.slopes') }}, 12) AS prediction
    FROM _rfair_centred_terms(strata, list_terms) AS reviews
    LEFT JOIN query_table(regression) AS fit USING (family)
)

SELECT
    * EXCLUDE (terms, prediction, list_length),
    CASE
        WHEN terms = 0 THEN 0
        ELSE
            256 * floor(log2(list_length))
            + floor(4 * log2((rank() OVER best_first + count(*) OVER best_first) / 2) + 1e-9)
    END::SMALLINT AS rank_cell
FROM _rfair_predicted
WINDOW best_first AS (PARTITION BY family, list ORDER BY prediction DESC);
