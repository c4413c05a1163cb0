-- The judgments as query_key, candidate_key, utility, and whether each id is held as text. A row
-- that repeats counts once. It has no rows when `judgments` is NULL.
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_flat_judgments(judgments) AS TABLE
SELECT DISTINCT
    {{ fragments.key_text('given.query_id') }} AS query_key,
    {{ fragments.key_text('given.candidate_id') }} AS candidate_key,
    try_cast(given.utility AS DOUBLE) AS utility,
    typeof(given.query_id) = 'VARCHAR' AS query_is_text,
    typeof(given.candidate_id) = 'VARCHAR' AS candidate_is_text
FROM query(
    CASE
        WHEN judgments IS NULL THEN 'SELECT '''' AS query_id, '''' AS candidate_id, 0 AS utility LIMIT 0'
        ELSE 'SELECT judgments.query_id, judgments.candidate_id, judgments.utility FROM '
        || _rfair_scan_sql(judgments::VARCHAR) || ' AS judgments'
    END
) AS given;
