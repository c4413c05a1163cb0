-- A `message` for each way in which the rows of flat rankings contradict each other.
{% import 'checks/flat_problems.jinja' as problems %}
CREATE OR REPLACE MACRO _rfair_flat_row_faults(ranked, rankings, has_groups) AS TABLE
-- Sorted hashes find the suspects cheaply.
WITH _rfair_row_hashes AS (
    SELECT hash(ranking_id, candidate_id) AS suspect
    FROM query_table(ranked)
    WHERE candidate_id IS NOT NULL
),

_rfair_repeats AS (
    SELECT suspect FROM _rfair_row_hashes
    QUALIFY suspect = lag(suspect) OVER (ORDER BY suspect)
),

_rfair_labels_used AS (
    SELECT DISTINCT group_name FROM query_table(ranked)
    WHERE has_groups
)

SELECT concat(
    'Candidate ', candidate_id::VARCHAR, ' is twice in ranking ', ranking_id, ', at positions ', min(position), ' and ',
    max(position), '. Keep one row, or check ranking_id and candidate_id.'
) AS message
FROM query_table(ranked)
WHERE candidate_id IS NOT NULL AND hash(ranking_id, candidate_id) IN (SELECT suspect FROM _rfair_repeats)
GROUP BY ranking_id, candidate_id
HAVING count(*) > 1
UNION ALL
SELECT concat(
    'Candidate ', candidate_id::VARCHAR, ' is in two groups, ', min(group_name), ' and ', max(group_name),
    '. Give it one, check candidate_id, or pass candidates and membership.'
) AS message
FROM query_table(ranked)
WHERE has_groups AND candidate_id IS NOT NULL
GROUP BY slice_by, candidate_id
HAVING min(group_name) != max(group_name)
UNION ALL
SELECT {{ problems.list_as_text('group_name') }} AS message
FROM _rfair_labels_used
WHERE {{ problems.is_list('group_name') }}
UNION ALL
SELECT CASE
    WHEN min(slice) != max(slice)
        THEN concat(
            'A ranking lies in one slice, but slice_by is both ', min(slice), ' and ', max(slice), ' in ranking ',
            ranking_id, '. If each slice has its own rankings, say so in ranking_id, as in concat(filename, '' '', ',
            'ranking_id).'
        )
    ELSE concat(
        'A ranking answers one query, but query_id is both ', min(query_key), ' and ', max(query_key),
        ' in ranking ', ranking_id, '. Check ranking_id and query_id.'
    )
END AS message
FROM query_table(rankings)
WHERE ranking_id IS NOT NULL
GROUP BY ranking_id
HAVING count(*) > 1
UNION ALL
SELECT concat('query_id is missing in ranking ', min(ranking_id) FILTER (lacks_query), '. Fill it in.') AS message
FROM query_table(rankings)
WHERE ranking_id IS NOT NULL
HAVING bool_or(lacks_query) AND NOT bool_and(lacks_query);
