-- The table `totals` under fixed names: item_key, snapshot_key, total, review_count, value, group_1, group_2, ….
-- snapshot_key is NULL where the totals serve every snapshot. Raises on a total that is no count, or is repeated.
-- The expressions see the totals as they would the reviews and the reviewers, with the items beside them.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
{% import 'input/names.jinja' as names %}
{% set snapshot_column -%}
    CASE
        WHEN snapshot IS NOT NULL AND NOT regexp_full_match(_rfair_expression_sql(snapshot), '"[^"'']+"')
            THEN _rfair_expression_sql(snapshot)
        ELSE format(
            $${{ names.first_of("['{}', 'rfair_snapshot']") }}$$, lower(trim(coalesce(_rfair_expression_sql(snapshot), ''), '"'))
        )
    END
{%- endset %}
{% set asked -%}
    list_transform(
        _rfair_groupings(group_by), lambda each: {'option': 'a grouping of the totals', 'sql': each['expression']}
    )
    || list_transform(_rfair_groupings(value), lambda each: {'option': 'the value of the totals', 'sql': each['expression']})
{%- endset %}
{% set checked -%}
    _rfair_named_columns_sql(
        _rfair_scan_sql(totals::VARCHAR),
        {{ asked }} || [
            {'option': 'the key of the totals', 'sql': _rfair_expression_sql(item_id)},
            {'option': 'every table of totals', 'sql': 'total'}
        ],
        beside := [items::VARCHAR]
    )
{%- endset %}
{% set own_count -%}
    CASE
        WHEN review_count IS NULL THEN $${{ names.first_of(['review_count']) }}$$
        WHEN items IS NULL THEN _rfair_expression_sql(review_count)
        ELSE '_rfair_none'
    END
{%- endset %}
{% set no_kind = '(?i)total|review_count|' ~ names.not_content[4:] %}
{% set kind = "COLUMNS(lambda name: NOT regexp_full_match(name, '" ~ no_kind ~ "'))" %}
{% set rows -%}
    concat(
        CASE WHEN regexp_matches(concat_ws(' ', group_by::VARCHAR, value), '(?i)\)\s*over\b') THEN error(
            'The totals cannot answer a window function, which would see their rows and not the reviews. '
            || 'Write its result as a number, as in stars <= 2.'
        ) END,
        'SELECT * EXCLUDE (_rfair_snapshot), ', _rfair_key_sql('_rfair_snapshot'), ' AS snapshot_key',
        {{ fragments.group_labels('group') }},
        ' FROM (SELECT reviews._rfair_snapshot, reviews._rfair_kind, reviews.total AS written_total, ',
        _rfair_key_sql('reviews._rfair_item'), ' AS item_key, ',
        $$CASE WHEN typeof(reviews._rfair_count) = 'BOOLEAN' THEN _rfair_counts._rfair_count
            ELSE {{ fragments.count_in('reviews._rfair_count') }} END AS review_count, $$,
        coalesce(_rfair_groupings(value)[1]['expression'], 'NULL'), '::DOUBLE AS value',
        {{ fragments.group_values() }},
        ' FROM (SELECT *, ', _rfair_expression_sql(item_id), ' AS _rfair_item, ',
        {{ snapshot_column }}, ' AS _rfair_snapshot, ', {{ own_count }}, ' AS _rfair_count, ',
        $$row(*{{ kind }})::VARCHAR AS _rfair_kind$$,
        CASE WHEN regexp_matches(concat_ws(' ', group_by::VARCHAR, value), '(?i)\breviewers"?\.') THEN ', reviews AS reviewers' END,
        ' FROM (SELECT *, NULL::BOOLEAN AS _rfair_none FROM ', {{ checked }}, ') AS reviews) AS reviews',
        ' LEFT JOIN ' || _rfair_keyed_sql(_rfair_scan_sql(items::VARCHAR), coalesce(items_key, item_id), 'items')
        || ' AS items ON items._rfair_key = ' || _rfair_key_sql('reviews._rfair_item'),
        ' LEFT JOIN ', _rfair_review_counts_sql(_rfair_scan_sql(items::VARCHAR), coalesce(items_key, item_id), review_count),
        ' AS _rfair_counts ON _rfair_counts._rfair_key = ', _rfair_key_sql('reviews._rfair_item'), ')'
    )
{%- endset %}
{# DuckDB 1.4 binds this stage even where nothing reads it. #}
{% set no_rows -%}
    concat(
        $$SELECT '' AS item_key, '' AS snapshot_key, '' AS _rfair_kind, 0 AS written_total, 0e0 AS review_count$$,
        {{ fragments.joined('_rfair_groupings(group_by)', "concat(', '''' AS group_', number)") }},
        ', 0e0 AS value LIMIT 0'
    )
{%- endset %}
CREATE OR REPLACE MACRO _rfair_total_rows(
    totals, item_id, snapshot, items, items_key, review_count, group_by, value
) AS TABLE
WITH _rfair_published AS (
    SELECT
        *,
        {{ fragments.count_in('written_total') }} AS total,
        count(*) OVER (PARTITION BY item_key, snapshot_key, _rfair_kind) AS copies
    FROM query(CASE WHEN totals IS NULL THEN {{ no_rows }} ELSE {{ rows }} END) -- noqa: PRS
)

SELECT COLUMNS('^(item_key|snapshot_key|total|review_count|value|group_\d+)$')
FROM _rfair_published AS counted
WHERE CASE
    WHEN counted.item_key IS NULL THEN error('A row of the totals names no item. Fill in its key, or leave it out.')
    WHEN (counted.total >= 0 AND isfinite(counted.total)) IS NOT TRUE
        THEN error(concat(
            'The totals of item ', counted.item_key, ' hold ', coalesce(counted.written_total::VARCHAR, 'no number'),
            '. A total counts reviews, so it is a number, and not negative.'
        ))
    WHEN counted.review_count < 0
        THEN error(concat('The review_count of item ', counted.item_key, ' is negative. It counts written reviews.'))
    WHEN counted.copies > 1
        THEN error(concat(
            'The totals of item ', counted.item_key, ' repeat a kind of review: ', counted._rfair_kind,
            '. Keep one row for each. If they were published at several times, give them the column of the snapshot.'
        ))
    ELSE TRUE
END;
