-- The rankings of a run in which the next rank has the better score, and the first such line.
-- With `is_sorted` it takes the lines as they come, and is_in_order says whether it may.
{% set by_rank = '' if is_sorted else 'PARTITION BY ranking_id ORDER BY rank ASC, score DESC, candidate_id DESC' %}
WITH _rfair_neighbours AS (
    SELECT
        *,
        lag(ranking_id) OVER ({{ by_rank }}) AS ranking_above,
        lag(rank) OVER ({{ by_rank }}) AS rank_above,
        lag(score) OVER ({{ by_rank }}) AS score_above,
        lag(candidate_id) OVER ({{ by_rank }}) AS candidate_above
    FROM {{ table }}
),

_rfair_breaks AS (
    SELECT
        *,
        coalesce(ranking_id != ranking_above, TRUE) AS is_first,
        NOT is_first AND (score > score_above OR (score = score_above AND candidate_id > candidate_above)) AS disagrees
    FROM _rfair_neighbours
    WHERE is_first OR disagrees OR rank <= rank_above
)

SELECT
    bool_and(is_first OR rank > rank_above)
    AND count(*) FILTER (is_first) = count(DISTINCT ranking_id) AS is_in_order,
    count(DISTINCT ranking_id) FILTER (disagrees) AS rankings,
    arg_min(filename, source_row) FILTER (disagrees) AS filename,
    arg_min(line, source_row) FILTER (disagrees) AS line
FROM _rfair_breaks
