-- A `message` for each way in which the judgments are unsound, or cannot be matched to the rankings.
{% set lost_zeros = " has a leading or trailing zero, and the other table holds such ids as numbers, which "
    ~ "lose theirs. Give both as text, as in Parquet or a frame, or, if none was lost, cast with ::VARCHAR." %}
{% set padded = '^(0\\d+|\\d+\\.\\d*0)$' %}
CREATE OR REPLACE MACRO _rfair_flat_judgment_faults(ranked, rankings, judged) AS TABLE
WITH _rfair_queries_met AS (
    SELECT
        slice,
        min(query_key) AS example,
        bool_or(query_key IN (SELECT known.query_key FROM query_table(judged) AS known)) AS is_met
    FROM query_table(rankings)
    WHERE ranking_id IS NOT NULL
    GROUP BY slice
)

SELECT concat(
    'A judgment needs query_id, candidate_id and a utility from 0 up, but one has ',
    coalesce(query_key, 'NULL'), ', ', coalesce(candidate_key, 'NULL'), ' and ',
    coalesce(utility::VARCHAR, 'no number'), '. Correct it, or leave it out.'
) AS message
FROM query_table(judged)
WHERE query_key IS NULL OR candidate_key IS NULL OR NOT coalesce(utility >= 0 AND isfinite(utility), FALSE)
UNION ALL
SELECT concat(
    'Candidate ', candidate_key, ' is judged both ', min(utility), ' and ', max(utility), ' for query ', query_key,
    '. Keep one judgment.'
) AS message
FROM query_table(judged)
GROUP BY query_key, candidate_key
HAVING count(*) > 1
UNION ALL
SELECT concat(
    'Judgments are matched by candidate_id, which is missing at position ', position, ' of ranking ', ranking_id,
    '. Pass candidate_id.'
) AS message
FROM query_table(ranked)
WHERE candidate_id IS NULL
UNION ALL
SELECT concat(
    'The rankings and the judgments share no query', ' in the slice ' || slice, ': the first has queries such as ',
    example, ', and the second ',
    (SELECT coalesce('such as ' || min(known.query_key), 'none') FROM query_table(judged) AS known),
    '. Check query_id, and that the two belong together.'
) AS message
FROM _rfair_queries_met
WHERE is_met IS NOT TRUE
{% for id in ('query', 'candidate') %}
    UNION ALL
    SELECT concat('The {{ id }}_id ', {{ id }}_id, ' of the rankings{{ lost_zeros }}') AS message
    FROM query_table(ranked)
    -- With AND, the pattern would be tried first, on every row.
    WHERE typeof({{ id }}_id) = 'VARCHAR' AND CASE
        WHEN (SELECT NOT bool_and({{ id }}_is_text) FROM query_table(judged))
            THEN regexp_matches({{ id }}_id::VARCHAR, '{{ padded }}')
    END
    UNION ALL
    SELECT concat('The {{ id }}_id ', {{ id }}_key, ' of the judgments{{ lost_zeros }}') AS message
    FROM query_table(judged)
    WHERE
        (SELECT regexp_matches(typeof(any_value({{ id }}_id)), 'INT|DOUBLE') FROM query_table(ranked))
        AND regexp_matches({{ id }}_key, '{{ padded }}'){{ ';' if loop.last }}
{% endfor %}
