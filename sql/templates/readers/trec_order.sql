-- The rankings of a run in which the next rank has the better score, and the first such line.
-- With `is_sorted` it takes the lines as they come, and is_in_order says whether it may.
WITH _rfair_neighbours AS (
    SELECT
        *,
        lag(ranking_id) OVER by_rank IS DISTINCT FROM ranking_id AS is_first,
        lag(rank) OVER by_rank < rank AS rank_rises,
        lag(score) OVER by_rank AS score_above,
        lag(candidate_id) OVER by_rank AS candidate_above,
        NOT is_first
        AND (score > score_above OR (score = score_above AND candidate_id > candidate_above)) AS disagrees
    FROM {{ table }}
    WINDOW by_rank AS (
        {% if not is_sorted %}
        PARTITION BY ranking_id ORDER BY rank ASC, score DESC, candidate_id DESC
        {% endif %}
    )
)

SELECT
    bool_and(is_first OR rank_rises)
    AND count(*) FILTER (is_first) = count(DISTINCT ranking_id) FILTER (is_first) AS is_in_order,
    count(DISTINCT ranking_id) FILTER (disagrees) AS rankings,
    arg_min(filename, source_row) FILTER (disagrees) AS filename,
    arg_min(line, source_row) FILTER (disagrees) AS line
FROM _rfair_neighbours
