-- A `message` for each reason why a query's own rows cannot serve as its pool.
CREATE OR REPLACE MACRO _rfair_flat_own_pool_faults(ranked, topics, needs_utility) AS TABLE
SELECT concat(
    'The samples of query ', query_key, ' are compared by candidate_id, which is missing in ranking ',
    min(ranking_id), '. Pass candidate_id.'
) AS message
FROM query_table(ranked)
INNER JOIN query_table(topics) USING (topic)
WHERE samples > 1 AND candidate_id IS NULL
GROUP BY query_key
UNION ALL
SELECT concat(
    'The metrics need a utility from 0 up, but it is ', coalesce(utility::VARCHAR, 'missing'), ' at position ',
    position, ' of ranking ', ranking_id, '. Pass judgments, or utility.'
) AS message
FROM query_table(ranked)
WHERE needs_utility AND NOT coalesce(utility >= 0, FALSE)
UNION ALL
SELECT concat(
    'Candidate ', candidate_id::VARCHAR, ' has a utility of both ', min(utility), ' and ', max(utility), ' for query ',
    query_key, '. Give it one, or pass judgments.'
) AS message
FROM query_table(ranked)
INNER JOIN query_table(topics) USING (topic)
WHERE needs_utility AND samples > 1 AND candidate_id IS NOT NULL
GROUP BY topic, query_key, candidate_id
HAVING min(utility) != max(utility);
