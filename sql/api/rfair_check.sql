-- reviews:  item_id  position  utility
--           B1       0         1
--           B1       1         NULL
--
-- FROM rfair_check('reviews');
--
--   problem           severity  count  example          advice
--   position below 1  error     1      row 1 (item B1)  Positions start at 1. If yours are …
--   NULL utility      warning   1      in item B1       These reviews keep their position, …
{% import 'api/interface.jinja' as interface %}
{% import 'checks/problems.jinja' as problems %}
{% import 'checks/naming.jinja' as naming %}
{% set groupings -%}
    CASE
        WHEN typeof(group_by) LIKE '%[]' THEN try_cast(group_by AS VARCHAR[])
        ELSE [coalesce(group_by::VARCHAR, '1')]
    END
{%- endset %}
{% set keyed_reviewers = '_rfair_reviewers_sql(reviewers, coalesce(reviewers_key, reviewer_id), strict := FALSE)' %}
{% set carried = "[{'name': 'unmatched', 'sql': '_rfair_unmatched'}]" %}
{% set named = {
    'ranked_reviews': "'_rfair_input'",
    'groupings': 'list_transform(_rfair_groupings(' ~ groupings ~ "), lambda each: each['name'])",
} %}
CREATE OR REPLACE MACRO rfair_check(
    source, group_by := NULL,
    {{ parameters(interface.review_options) }}
) AS TABLE
WITH _rfair_joined AS NOT MATERIALIZED (
    SELECT * FROM query(_rfair_ranking_sql(
        {{ naming.reviews_sql('[]', 'FALSE') }}, {{ groupings }},
        {{ carried }}, item_id := item_id, reviewer_id := reviewer_id, order_by := order_by, utility := utility,
        snapshot := snapshot, exposure := exposure, with_ties := TRUE,
        position_column := position_column, review_id := review_id, ties := ties, keep_repeats := keep_repeats,
        items_sql := _rfair_keyed_sql(_rfair_scan_sql(items::VARCHAR), coalesce(items_key, item_id), 'items'),
        reviewers_sql := {{ keyed_reviewers }}
    ))
),

_rfair_input AS MATERIALIZED (
    SELECT
        *,
        {{ problems.row_problem('candidate', 'snapshot IS NOT NULL') }} AS problem
    FROM query(
        _rfair_narrow_sql('FROM _rfair_joined', len({{ groupings }}), {{ carried }})
    ) AS candidate
),

_rfair_positioned AS (
    SELECT
        valid.item_id,
        valid.snapshot,
        valid.position::BIGINT AS position
    FROM _rfair_input AS valid
    WHERE coalesce(valid.problem, 'non-finite utility') = 'non-finite utility'
),

_rfair_errors AS (
    SELECT
        bad.problem,
        count(*) AS count,
        arg_min(
            concat('row ', bad.source_row, ' (item ', coalesce(bad.item_id::VARCHAR, 'NULL'), ')'), bad.source_row
        ) AS example
    FROM _rfair_input AS bad
    WHERE bad.problem IS NOT NULL
    GROUP BY bad.problem
    UNION ALL
    SELECT
        'empty source' AS problem,
        1 AS count,
        source AS example
    WHERE NOT EXISTS (SELECT 1 FROM _rfair_input)
    UNION ALL
    SELECT
        'repeated position' AS problem,
        sum(repeated.copies - 1) AS count,
        min(concat('position ', repeated.position, ' in item ', repeated.item_id)) AS example
    FROM _rfair_repeated_positions('_rfair_positioned', order_by IS NULL) AS repeated
    UNION ALL
    SELECT
        'text order' AS problem,
        count(*) AS count,
        min(concat(texts.name, ' holds ', texts.example, '. ', texts.fix)) AS example
    FROM _rfair_text_orders('_rfair_joined', order_by, 'reviews') AS texts
    UNION ALL
    SELECT
        'conflicting rows' AS problem,
        count(*) AS count,
        'reviewer ' || min(keyed._rfair_key) AS example
    FROM query(
        'FROM ' || coalesce({{ keyed_reviewers }}, '(SELECT '''' AS _rfair_key, false AS _rfair_conflicting)')
    ) AS keyed
    WHERE keyed._rfair_conflicting
    UNION ALL
    SELECT
        'no match' AS problem,
        count(*) AS count,
        min(unmatched.example) AS example
    FROM ({{ interface.measure('mismatches', interface.review_options, {'query_rows': 'NULL'}) }}) AS unmatched
    UNION ALL
    SELECT
        'too many groups' AS problem,
        count(DISTINCT grouped.group_name) AS count,
        grouped.group_by AS example
    FROM ({{ interface.measure('group_names', [], named) }}) AS grouped
    GROUP BY grouped.group_by
    HAVING count(DISTINCT grouped.group_name) > max_groups
)

SELECT
    errors.problem,
    'error' AS severity,
    errors.count::BIGINT AS count,
    errors.example,
    {{ problems.advice_for('errors.problem', problems.errors) }} AS advice
FROM _rfair_errors AS errors
WHERE errors.count > 0
UNION ALL
SELECT * FROM ({{ interface.measure('order_problems', ['order_by'], named) }})
UNION ALL
SELECT * FROM ({{ interface.measure('warnings', ['order_by'], named) }})
ORDER BY severity, problem;

COMMENT ON MACRO TABLE rfair_check IS 'Each kind of problem in the input, with its count and an example'; -- noqa: PRS
