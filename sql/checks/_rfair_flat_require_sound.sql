-- One row, sound = true, unless an option is out of range or the candidates are inconsistent.
{% import 'fragments.jinja' as fragments %}
{% import 'checks/problems.jinja' as problems %}
{% set group_count = "'the pool has ', count(DISTINCT group_name), ', and max_groups is ', max_groups" %}
CREATE OR REPLACE MACRO _rfair_flat_require_sound(ranked, pool, max_groups, p, decay, pooling) AS TABLE
WITH _rfair_memberships AS (
    SELECT
        candidate_id::VARCHAR AS candidate_key,
        group_name
    FROM query_table(ranked)
    UNION ALL
    SELECT * FROM query_table(pool)
),

_rfair_flat_faults AS (
    {% for option in ('p', 'decay') %}
        SELECT concat('{{ option }} must be a number from 0 to 1, not ', {{ option }}, '.') AS message
        WHERE NOT coalesce(try_cast({{ option }} AS DOUBLE) BETWEEN 0 AND 1, FALSE)
        UNION ALL
    {% endfor %}
    SELECT concat('pooling cannot be ''', pooling, '''. Choose from: mean, sum.') AS message
    WHERE NOT coalesce(pooling IN ('mean', 'sum'), FALSE)
    UNION ALL
    SELECT concat(
        'Candidate ', coalesce(candidate_id::VARCHAR, 'NULL'), ' of ranking ', ranking_id,
        ' is not among the candidates. Add it to them, or check candidate_id.'
    ) AS message
    FROM query_table(ranked)
    WHERE group_name IS NULL
    UNION ALL
    SELECT concat(
        'Candidate ', candidate_key, ' is in two groups, ', min(group_name), ' and ',
        max(group_name), '. Give it one, or check candidate_id.'
    ) AS message
    FROM _rfair_memberships
    WHERE candidate_key IS NOT NULL
    GROUP BY candidate_key
    HAVING min(group_name) != max(group_name)
    UNION ALL
    SELECT concat(
        'Candidate ', candidate_id, ' is twice in ranking ', ranking_id,
        '. Keep one row, or check ranking_id and candidate_id.'
    ) AS message
    FROM query_table(ranked)
    WHERE candidate_id IS NOT NULL
    GROUP BY ranking_id, candidate_id
    HAVING count(*) > 1
    UNION ALL
    SELECT {{ problems.message('too many groups', group_count) }} AS message
    FROM query_table(pool)
    HAVING count(DISTINCT group_name) > max_groups
)

SELECT {{ fragments.unless('count(*) > 0', 'min(message)') }} AS sound
FROM _rfair_flat_faults;
