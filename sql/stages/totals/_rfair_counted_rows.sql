-- The rows of `item_rows` in each reading of the totals. `written` then counts the `hidden` reviews too, and a group
-- that is on no page has its row. A reading speaks only of the group that `is_subject`.
-- Stage: by item, inlined
{% import 'stages/totals/totals.jinja' as totals %}
CREATE OR REPLACE MACRO _rfair_counted_rows(item_rows, slices, hidden_reviews, has_totals) AS TABLE
WITH _rfair_held_rows AS NOT MATERIALIZED (
    SELECT
        *,
        0 AS reading,
        0 AS hidden,
        TRUE AS is_subject,
        TRUE AS is_reported
    FROM query_table(item_rows)
),

_rfair_subject_rows AS (
    SELECT * FROM {{ totals.stage('hidden_reviews') }}
    WHERE group_name IS NOT NULL
),

_rfair_read_rows AS (
    SELECT
        cells.* EXCLUDE (written),
        subjects.reading,
        cells.group_name = subjects.group_name AS is_subject,
        is_subject AND subjects.is_reported AS is_reported,
        is_subject::INTEGER * subjects.hidden AS hidden,
        is_subject::INTEGER * subjects.hidden + cells.written AS written
    FROM query_table(item_rows) AS cells
    INNER JOIN _rfair_subject_rows AS subjects USING (group_by, item_id, snapshot)
    UNION ALL BY NAME
    SELECT
        unseen.* REPLACE (unseen.is_reported AND unseen.group_name IS NOT NULL AS is_reported),
        lists.slice,
        unseen.group_name IS NOT NULL AS is_subject,
        unseen.hidden AS written,
        0 AS reviews,
        0 AS exposure,
        0 AS exposure_squared
    FROM {{ totals.stage('hidden_reviews') }} AS unseen
    LEFT JOIN query_table(slices) AS lists USING (item_id, snapshot)
    ANTI JOIN query_table(item_rows) USING (group_by, item_id, snapshot, group_name)
    WHERE unseen.hidden > 0
)

SELECT * FROM {{ totals.either("'_rfair_read_rows'", "'_rfair_held_rows'") }};
