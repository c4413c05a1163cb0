-- trec_eval ignores a run's second field, and some runs put a remark there. It numbers samples only if each has
-- a first rank of its own, or if they share a document at one rank. In any other run, it becomes Q0.
WITH _rfair_samples AS (
    SELECT
        filename,
        name,
        min(rank) <= 1 AND coalesce(min(rank, 2)[2] > min(rank), TRUE) AS has_first_rank,
        count(*) OVER (PARTITION BY filename, name, query_id) AS samples
    FROM {{ lines }}
    GROUP BY filename, name, query_id, sample
),

_rfair_sharing AS (
    SELECT
        filename,
        name
    FROM {{ lines }}
    GROUP BY filename, name, query_id, candidate_id
    HAVING min(sample) != max(sample) AND min(rank) = max(rank)
),

_rfair_free AS (
    SELECT DISTINCT
        filename,
        name
    FROM _rfair_samples
    ANTI JOIN _rfair_sharing USING (filename, name)
    WHERE samples > 1 AND NOT has_first_rank
)

UPDATE {{ lines }} AS own
SET ranking_id = left(ranking_id, -length(sample)) || 'Q0', sample = 'Q0'
FROM _rfair_free AS free
WHERE own.filename = free.filename AND own.name = free.name
