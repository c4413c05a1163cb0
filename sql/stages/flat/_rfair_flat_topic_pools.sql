-- The pool of each topic, judged or else its own rows: topic, slice, candidate_key, utility.
CREATE OR REPLACE MACRO _rfair_flat_topic_pools(ranked, topics, judged, has_judgments) AS TABLE
SELECT
    topic,
    slice,
    candidate_key,
    utility
FROM query_table(topics)
INNER JOIN query_table(judged) USING (query_key)
UNION ALL
SELECT
    topic,
    slice,
    candidate_key,
    max(utility) AS utility
FROM query_table(ranked)
WHERE NOT has_judgments
GROUP BY topic, slice, candidate_key;
