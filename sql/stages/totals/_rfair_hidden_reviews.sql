-- How many reviews of each list are on no page. Each group is read against the rest, whose group_name is NULL, so
-- a `reading` belongs to one group. The first of each `is_reported`. Raises on a group that the totals do not know.
-- Stage: overall
{% import 'stages/totals/totals.jinja' as totals %}
CREATE OR REPLACE MACRO _rfair_hidden_reviews(
    total_rows, total_lists, coverage, grouped_reviews, group_names, groupings
) AS TABLE
WITH _rfair_total_labels AS MATERIALIZED (
    SELECT
        item_key,
        snapshot_key,
        total,
        unnest(groupings) AS group_by,
        unnest(list_value(*COLUMNS('^group_\d+$'))) AS spelling
    FROM query_table(total_rows)
),

_rfair_every_spelling AS (
    SELECT * FROM query_table(group_names)
    UNION ALL BY NAME
    SELECT DISTINCT
        group_by,
        spelling
    FROM _rfair_total_labels
),

_rfair_total_names AS (
    SELECT DISTINCT
        group_by,
        spelling,
        coalesce(min(group_name) OVER one_group, min(spelling) OVER one_group) AS group_name
    FROM _rfair_every_spelling
    WINDOW one_group AS (PARTITION BY group_by, _rfair_folded(spelling))
),

_rfair_group_counts AS MATERIALIZED (
    SELECT
        group_by,
        group_name,
        item_id,
        snapshot,
        fsum(counts.total) AS total,
        sum(counts.held) AS held
    FROM (
        SELECT
            group_by,
            group_name,
            lists.item_id,
            lists.snapshot,
            published.total
        FROM _rfair_total_labels AS published
        INNER JOIN _rfair_total_names USING (group_by, spelling)
        INNER JOIN query_table(total_lists) AS lists ON {{ totals.of_list }}
        UNION ALL BY NAME
        SELECT
            group_by,
            group_name,
            item_id,
            snapshot,
            1 AS held
        FROM query_table(grouped_reviews)
        SEMI JOIN ({{ totals.covered_lists }}) USING (item_id, snapshot)
    ) AS counts
    GROUP BY group_by, group_name, item_id, snapshot
),

_rfair_subjects AS MATERIALIZED (
    SELECT
        group_by,
        group_name,
        row_number() OVER (ORDER BY group_by, group_name)::INTEGER AS subject
    FROM _rfair_group_counts
    WHERE (SELECT covered.items_with_totals > 0 FROM query_table(coverage) AS covered)
    GROUP BY group_by, group_name
    HAVING CASE
        WHEN count(total) > 0 THEN sum(total) > 0 OR sum(held) > 0
        ELSE {{ totals.unknown_kind("'The grouping ', group_by", 'group_name') }}
    END
),

_rfair_members_and_rest AS (
    SELECT
        subjects.subject,
        item_id,
        snapshot,
        unnest([FALSE, TRUE]) AS kind,
        unnest([greatest(0, lists.ratings - coalesce(own.total, 0)), coalesce(own.total, 0)]) AS total,
        unnest([lists.held - coalesce(own.held, 0), coalesce(own.held, 0)]) AS held
    FROM _rfair_subjects AS subjects
    CROSS JOIN query_table(total_lists) AS lists
    LEFT JOIN _rfair_group_counts AS own USING (group_by, group_name, item_id, snapshot)
)

SELECT
    6 * subject + counts.reading AS reading,
    counts.reading = 0 AS is_reported,
    counts.is_on_top,
    subjects.group_by,
    counts.item_id,
    counts.snapshot,
    CASE WHEN counts.kind THEN subjects.group_name END AS group_name,
    counts.hidden
FROM _rfair_readings('_rfair_members_and_rest', total_lists) AS counts
INNER JOIN _rfair_subjects AS subjects USING (subject);
