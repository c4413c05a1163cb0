-- The query that joins, groups and ranks reviews. The macros run it, and the façade stores it as
-- a view, so it names no private macro. It returns the columns of the reviews, and:
--   _rfair_item, _rfair_position, _rfair_utility, _rfair_group_1, _rfair_group_2, …
--   _rfair_authorship  the same for two reviews of an item by one reviewer
--   _rfair_unmatched   whether the reviewers lack this review's author
-- Groups see the three tables side by side. The order and the utility see one flat row in which
-- the review's columns come first. `reviewers_sql` and `items_sql` come from _rfair_keyed_sql.
{% import 'fragments.jinja' as fragments %}
{% macro left_join(side, key) -%}
    coalesce(
        ' LEFT JOIN ' || {{ side }}_sql || ' AS {{ side }} ON {{ side }}._rfair_key = '
        || format($${{ fragments.key_text('{0}') }}$$, '{{ key }}'),
        ''
    )
{%- endmacro %}
{% macro columns_of(side) -%}
    CASE
        WHEN {{ side }}_sql IS NULL THEN ''
        -- The struct serves qualified names. It reads every column, so it is there on demand.
        WHEN regexp_matches(concat(order_by, ' ', utility), '(?i)\b{{ side }}"?\s*\.')
            THEN ', {{ side }} AS {{ side }}, {{ side }}.*'
        ELSE ', {{ side }}.*'
    END
{%- endmacro %}
{% macro per_grouping(text) -%}
    coalesce(list_aggregate(
        list_transform(range(1, len(_rfair_groupings(group_by)) + 1), lambda number: {{ text }}), 'string_agg', ''
    ), '')
{%- endmacro %}
{% set value = "format(', {} AS _rfair_value_{}', _rfair_groupings(group_by)[number]['expression'], number)" %}
{% set label = fragments.label('_rfair_value_{0}') %}
CREATE OR REPLACE MACRO _rfair_ranking_sql(
    reviews_sql, group_by, item_id, reviewer_id, order_by, utility,
    reviewers_sql := NULL, items_sql := NULL, only_items := NULL, dedupe := FALSE
) AS
format(
    $$SELECT *, {0} AS _rfair_position, {1}::DOUBLE AS _rfair_utility
    FROM (
        SELECT *{15}{16} FROM (
            SELECT reviews.*{2}{3}{4}, {5} AS _rfair_unmatched
            FROM (
                SELECT *, {6} AS _rfair_item{7}{8}{9}
                FROM {10} AS reviews{11}
            ) AS reviews{12}{13}
        ) AS reviews{14}
    ) AS reviews$$,
    CASE
        WHEN order_by IS NULL THEN 'position::DOUBLE'
        ELSE 'row_number() OVER (PARTITION BY _rfair_item ORDER BY ' || _rfair_order_sql(order_by) || ')'
    END,
    _rfair_expression_sql(coalesce(utility::VARCHAR, 'utility')),
    {{ columns_of('reviewers') }},
    {{ columns_of('items') }},
    {{ per_grouping(value) }},
    CASE WHEN reviewers_sql IS NULL THEN 'false' ELSE 'reviewers._rfair_key IS NULL' END,
    _rfair_expression_sql(item_id),
    coalesce(', ' || _rfair_expression_sql(reviewer_id) || ' AS _rfair_reviewer', ''),
    -- Stand-ins for optional columns. A real column comes first and keeps the name.
    CASE WHEN order_by IS NULL THEN ', ''-inf''::DOUBLE AS position' ELSE '' END,
    CASE WHEN utility IS NULL THEN ', NULL::DOUBLE AS utility' ELSE '' END,
    reviews_sql,
    coalesce(
        format($$ WHERE {{ fragments.key_text('{0}') }}$$, _rfair_expression_sql(item_id))
        || ' IN (SELECT item_key FROM ' || only_items || ')',
        ''
    ),
    {{ left_join('reviewers', 'reviews._rfair_reviewer') }},
    {{ left_join('items', 'reviews._rfair_item') }},
    CASE
        WHEN dedupe THEN ' QUALIFY _rfair_reviewer IS NULL OR 1 = row_number() OVER ('
        || 'PARTITION BY _rfair_item, _rfair_reviewer ORDER BY '
        || _rfair_order_sql(coalesce(order_by, 'position::DOUBLE')) || ')'
        ELSE ''
    END,
    {{ per_grouping("format($$, " ~ label ~ " AS _rfair_group_{0}$$, number)") }},
    -- Hashed before the sort, which then need not carry the reviewer's id.
    CASE
        WHEN reviewer_id IS NULL THEN ''
        ELSE ', CASE WHEN _rfair_reviewer IS NOT NULL THEN hash(_rfair_item, _rfair_reviewer) END AS _rfair_authorship'
    END
);
