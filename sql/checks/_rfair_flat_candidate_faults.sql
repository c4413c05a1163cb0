-- A `message` for each way in which `candidates` is unsound, or lacks a ranked candidate.
{% import 'fragments.jinja' as fragments %}
{% import 'checks/problems.jinja' as problems %}
{% import 'checks/flat_problems.jinja' as flat %}
{% set group_count = "'the pool has ', count(DISTINCT group_name), ', and max_groups is ', max_groups" %}
CREATE OR REPLACE MACRO _rfair_flat_candidate_faults(ranked, catalog, has_membership, max_groups) AS TABLE
SELECT concat(
    'Candidate ', coalesce(ranked_rows.candidate_id::VARCHAR, 'NULL'), ' of ranking ', ranked_rows.ranking_id,
    ' is not among the candidates. Add it to them, or check candidate_id.'
) AS message
FROM query_table(ranked) AS ranked_rows
ANTI JOIN query_table(catalog) AS listed ON {{ fragments.key_text('ranked_rows.candidate_id') }} = listed.candidate_key
UNION ALL
SELECT concat(
    'Candidate ', candidate_key, ' is in two groups, ', min(group_name), ' and ', max(group_name),
    '. Give it one, check candidate_id, or pass membership: its weight in each, such as 1.'
) AS message
FROM query_table(catalog)
WHERE NOT has_membership AND candidate_key IS NOT NULL
GROUP BY candidate_key
HAVING count(*) > 1
UNION ALL
SELECT concat(
    'Candidate ', candidate_key, ' has a membership of both ', min(weight), ' and ', max(weight), ' in group ',
    group_name, '. Keep one row.'
) AS message
FROM query_table(catalog)
WHERE has_membership
GROUP BY candidate_key, group_name
HAVING min(weight) != max(weight)
UNION ALL
SELECT concat(
    'membership must be a number from 0 up, but it is ', coalesce(weight::VARCHAR, 'missing'), ' for candidate ',
    candidate_key, ' in group ', group_name, '.'
) AS message
FROM query_table(catalog)
WHERE NOT coalesce(weight >= 0 AND isfinite(weight), FALSE)
UNION ALL
SELECT {{ flat.list_as_text('group_name') }} AS message
FROM query_table(catalog)
GROUP BY group_name
HAVING {{ flat.is_list('group_name') }}
UNION ALL
SELECT {{ problems.message('too many groups', group_count) }} AS message
FROM query_table(catalog)
HAVING count(DISTINCT group_name) > max_groups;
