-- Expected exposure (Diaz et al., 2020), for each topic that has something relevant:
-- topic, slice, candidate_key, received, deserved.
--
-- A candidate receives its mean attention over the samples. It deserves its mean over the pool's best
-- orders, in which equals take each of their positions equally often.
{% set attention -%}
    pow(decay, position - 1) * pow(1 - stop, sum((utility > 0)::INT) OVER so_far - (utility > 0)::INT)
{%- endset %}
CREATE OR REPLACE MACRO _rfair_flat_expected_exposure(shown, pools, topics, decay, stop, top_k) AS TABLE
WITH _rfair_best_order AS (
    SELECT
        topic,
        candidate_key,
        utility,
        row_number() OVER (PARTITION BY topic ORDER BY utility DESC) AS position
    FROM query_table(pools)
),

_rfair_best_attention AS (
    SELECT
        topic,
        candidate_key,
        utility,
        CASE WHEN position > top_k THEN 0 ELSE {{ attention }} END AS attention
    FROM _rfair_best_order
    WINDOW so_far AS (PARTITION BY topic ORDER BY position ASC ROWS UNBOUNDED PRECEDING)
),

_rfair_attentions AS (
    SELECT
        topic,
        candidate_key,
        {{ attention }} AS given,
        0 AS due
    FROM query_table(shown)
    WINDOW so_far AS (PARTITION BY topic, ranking_id ORDER BY position ASC ROWS UNBOUNDED PRECEDING)
    UNION ALL
    SELECT
        topic,
        candidate_key,
        0 AS given,
        avg(attention) OVER (PARTITION BY topic, utility) AS due
    FROM _rfair_best_attention
),

_rfair_totals AS (
    SELECT
        topic,
        candidate_key,
        sum(given) AS given,
        sum(due) AS deserved
    FROM _rfair_attentions
    GROUP BY topic, candidate_key
),

_rfair_relevant AS (
    SELECT topic FROM query_table(pools)
    WHERE utility > 0
)

SELECT
    topic,
    slice,
    candidate_key,
    given / samples AS received,
    deserved
FROM _rfair_totals
INNER JOIN query_table(topics) USING (topic)
SEMI JOIN _rfair_relevant USING (topic);
