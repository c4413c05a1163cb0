-- The first document that a run holds twice in a ranking. Hashes find the suspects cheaply.
WITH _rfair_suspects AS (
    SELECT hash(ranking_id, candidate_id) AS suspect
    FROM {{ table }}
    GROUP BY suspect
    HAVING count(*) > 1
)

SELECT
    filename,
    query_id,
    candidate_id,
    min(line) AS first,
    min(line, 2)[2] AS again
FROM {{ table }}
WHERE hash(ranking_id, candidate_id) IN (SELECT suspect FROM _rfair_suspects)
GROUP BY filename, query_id, ranking_id, candidate_id
HAVING count(*) > 1
ORDER BY min(source_row) ASC
LIMIT 1
