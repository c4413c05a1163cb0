-- The queries that flat metrics leave out or count as empty: problem, slice, queries, example.
{% import 'fragments.jinja' as fragments %}
{% from 'stages/flat/metrics.jinja' import of_relevance %}
WITH _rfair_ranked AS NOT MATERIALIZED (
    SELECT
        {{ ranking_id }} AS ranking_id,
        *
    FROM {{ ranked_reviews }}
    WHERE {{ (judgments is not none) | literal }} OR list_has_any({{ measured | literal }}, {{ of_relevance }})
),

_rfair_judged AS (
    SELECT * FROM _rfair_flat_judgments({{ judgments | literal }})
),

_rfair_rankings AS (
    SELECT * FROM _rfair_flat_scoped(
        '_rfair_ranked', '_rfair_judged', {{ (judgments is not none) | literal }}, {{ is_sliced | literal }},
        {{ per_ranking | literal }}, FALSE
    )
),

_rfair_problems AS (
    {% if judgments %}
    SELECT
        CASE WHEN ranking_id IS NULL THEN 'unanswered' ELSE 'left out' END AS problem,
        slice,
        query_key
    FROM _rfair_rankings
    WHERE ranking_id IS NULL OR NOT is_counted
    UNION ALL
    SELECT
        'unjudged' AS problem,
        NULL AS slice,
        NULL AS query_key
    WHERE NOT EXISTS (
        SELECT 1 FROM _rfair_ranked
        SEMI JOIN _rfair_judged ON {{ fragments.key_text('_rfair_ranked.candidate_id') }} = candidate_key
    )
    {% else %}
    SELECT
        'left out' AS problem,
        slice,
        query_key
    FROM _rfair_rankings
    INNER JOIN _rfair_ranked USING (ranking_id)
    GROUP BY topic, slice, query_key
    HAVING max(utility) = 0
    {% endif %}
)

SELECT
    problem,
    slice,
    count(DISTINCT query_key) AS queries,
    min(query_key) AS example
FROM _rfair_problems
GROUP BY problem, slice
ORDER BY problem ASC, slice ASC
