-- A public macro's source as a row per review, with the columns of _rfair_narrow_sql less
-- source_row. Raises on a bad row, and on an order that would sort numbers or dates as text.
-- With queries, it reads only the reviews of their items.
-- Stage: by item
{% import 'checks/naming.jinja' as naming %}
{% set ranking -%}
    _rfair_ranking_sql(
        {{ naming.reviews_sql("carried", "with_whole_rows") }},
        group_by, carried, item_id := item_id, reviewer_id := reviewer_id, order_by := order_by, utility := utility,
        position_column := position_column, review_id := review_id, snapshot := snapshot, exposure := exposure,
        ties := ties, with_ties := with_ties, keep_repeats := keep_repeats,
        items_sql := _rfair_keyed_sql(_rfair_scan_sql(items::VARCHAR), coalesce(items_key, item_id), 'items'),
        only_items := CASE
            WHEN queries IS NOT NULL THEN query_rows || CASE WHEN only_shown THEN ' WHERE shown' ELSE '' END
        END,
        reviewers_sql := _rfair_reviewers_sql(reviewers, coalesce(reviewers_key, reviewer_id))
    )
{%- endset %}
CREATE OR REPLACE MACRO _rfair_ranked_reviews(
    source, group_by, item_id, reviewers, reviewer_id, reviewers_key, order_by, utility, carried,
    queries, query_rows, only_shown, items, items_key, snapshot, exposure, with_whole_rows,
    position_column, review_id, keep_repeats, ties, with_ties
) AS TABLE
WITH _rfair_joined AS NOT MATERIALIZED (
    SELECT * FROM query({{ ranking }})
),

_rfair_narrow AS (
    SELECT * FROM query(_rfair_narrow_sql(
        _rfair_unlabelled_sql('_rfair_joined', group_by), len(_rfair_groupings(group_by)), carried, order_by := order_by
    ))
),

_rfair_valid AS (
    SELECT * FROM _rfair_valid_rows('_rfair_narrow', has_snapshots := snapshot IS NOT NULL)
    WHERE (SELECT verified.is_valid FROM _rfair_require_sortable('_rfair_joined', order_by) AS verified)
)

-- Whole rows are the source of a later call, so they say what this one was told, as rfair_ranked does.
SELECT * FROM query(concat(
    'SELECT *',
    CASE
        WHEN with_whole_rows AND (snapshot IS NOT NULL OR exposure IS NOT NULL) THEN concat(
            ' REPLACE (struct_update(whole',
            CASE WHEN snapshot IS NOT NULL THEN ', rfair_snapshot := snapshot' END,
            CASE WHEN exposure IS NOT NULL THEN ', rfair_exposure := observed' END,
            ') AS whole)'
        )
    END,
    ' FROM _rfair_valid'
));
