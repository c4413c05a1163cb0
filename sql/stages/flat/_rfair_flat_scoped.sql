-- A row per ranking: ranking_id, slice, query_key, lacks_query, is_counted, scope, topic.
--
-- A scope is what one result covers, and a topic is a query within it. A ranking without a query is
-- its own. With judgments, a query counts only if something is relevant to it, and if it has no
-- ranking it gets an empty one, with a NULL id.
{% import 'fragments.jinja' as fragments %}
{% set in_slice -%}
    try_cast(slice AS DOUBLE) ASC NULLS LAST, slice ASC, CASE WHEN per_ranking THEN ranking_id END ASC
{%- endset %}
CREATE OR REPLACE MACRO _rfair_flat_scoped(ranked, judged, has_judgments, is_sliced, per_ranking, per_query) AS TABLE
WITH _rfair_lists AS (
    SELECT DISTINCT
        ranking_id,
        query_id,
        slice_by
    FROM query_table(ranked)
),

_rfair_answers AS (
    SELECT
        ranking_id,
        CASE WHEN is_sliced THEN {{ fragments.label('slice_by') }} END AS slice,
        coalesce({{ fragments.key_text('query_id') }}, {{ fragments.key_text('ranking_id') }}) AS query_key,
        query_id IS NULL AS lacks_query
    FROM _rfair_lists
),

_rfair_answerable AS (
    SELECT DISTINCT query_key FROM query_table(judged)
    WHERE utility > 0
),

_rfair_unanswered AS (
    SELECT
        slices.slice,
        queries.query_key
    FROM (SELECT DISTINCT slice FROM _rfair_answers) AS slices
    CROSS JOIN _rfair_answerable AS queries
    WHERE NOT per_ranking
    EXCEPT
    SELECT
        slice,
        query_key
    FROM _rfair_answers
)

SELECT
    *,
    NOT has_judgments OR query_key IN (SELECT answerable.query_key FROM _rfair_answerable AS answerable) AS is_counted,
    dense_rank() OVER (
        ORDER BY
            {{ in_slice }},
            CASE WHEN per_query THEN try_cast(query_key AS DOUBLE) END ASC NULLS LAST,
            CASE WHEN per_query THEN query_key END ASC
    ) AS scope,
    dense_rank() OVER (ORDER BY {{ in_slice }}, query_key ASC) AS topic
FROM (
    SELECT * FROM _rfair_answers
    UNION ALL BY NAME
    SELECT * FROM _rfair_unanswered
) AS rankings;
