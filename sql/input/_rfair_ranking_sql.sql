-- The query that joins, groups and ranks reviews. The macros run it, and the façade stores it as
-- a view, so it names no private macro. It returns the columns of the reviews, and:
--   _rfair_item, _rfair_position, _rfair_utility, _rfair_group_1, _rfair_group_2, …
--   _rfair_snapshot        which of its item's lists a review is in; false if there is only one
--   _rfair_observed        the attention that it was observed to get, or NULL
--   _rfair_author          a hash of its reviewer, or a negative number of its own if it has none
--   _rfair_tie             with `with_ties`, the first position of the reviews that it ties with
--   _rfair_unmatched       whether the reviewers lack this review's author
--   _rfair_carried_<name>  for each {name, sql} of `carried`
--   _rfair_key_faults      see _rfair_key_faults_sql
-- Groups see the three tables side by side. The other expressions see one flat row in which the
-- review's columns come first. `reviewers_sql` and `items_sql` come from _rfair_keyed_sql.
-- `only_items` names a table of the item_key to rank. A window in an expression still sees them all.
-- `codes` names a table with a number, `item`, for each item_id. _rfair_item is then that number.
-- With `with_loaded`, the reviews' rfair_snapshot and rfair_exposure stand in for those options.
{% import 'fragments.jinja' as fragments %}

{# The reviews with their keys. A real position or utility comes before its stand-in. #}
{% set keyed -%}
    concat(
        'SELECT *, ', _rfair_expression_sql(item_id), ' AS _rfair_item',
        ', ', coalesce(_rfair_expression_sql(reviewer_id), 'NULL::BOOLEAN'), ' AS _rfair_reviewer',
        CASE
            WHEN order_by IS NULL AND exposure IS NULL THEN ', ''-inf''::DOUBLE AS position'
            WHEN order_by IS NULL THEN ', NULL::DOUBLE AS position'
        END,
        CASE WHEN utility IS NULL THEN ', NULL::DOUBLE AS utility' END,
        CASE WHEN with_loaded THEN ', false AS rfair_snapshot, NULL::BOOLEAN AS rfair_exposure' END,
        ' FROM ', reviews_sql, ' AS reviews'
    )
{%- endset %}

{# The struct serves qualified names. It reads every column, so it is there on demand. #}
{% macro columns_of(side) -%}
    CASE
        WHEN {{ side }}_sql IS NULL THEN ''
        WHEN regexp_matches(
            concat_ws(' ', order_by, utility, snapshot, exposure, carried::VARCHAR), '(?i)\b{{ side }}"?\s*\.'
        )
            THEN ', {{ side }} AS {{ side }}, {{ side }}.*'
        ELSE ', {{ side }}.*'
    END
{%- endmacro %}

{% macro left_join(side, key) -%}
    ' LEFT JOIN ' || {{ side }}_sql || ' AS {{ side }} ON {{ side }}._rfair_key = ' || _rfair_key_sql('{{ key }}')
{%- endmacro %}

{% set joined -%}
    concat(
        'SELECT reviews.*',
        {{ columns_of('reviewers') }},
        {{ columns_of('items') }},
        {{ fragments.group_values() }},
        ', ', CASE WHEN reviewers_sql IS NULL THEN 'false' ELSE 'reviewers._rfair_key IS NULL' END,
        ' AS _rfair_unmatched FROM (', {{ keyed }}, ') AS reviews',
        {{ left_join('reviewers', 'reviews._rfair_reviewer') }},
        {{ left_join('items', 'reviews._rfair_item') }}
    )
{%- endset %}

{% set one_list -%}
    'PARTITION BY _rfair_item' || CASE WHEN snapshot IS NOT NULL OR with_loaded THEN ', _rfair_snapshot' ELSE '' END
{%- endset %}
{# The author is hashed before the sort, which then need not carry the reviewer's id. #}
{% set labelled -%}
    concat(
        'SELECT *',
        {{ fragments.group_labels('_rfair_group') }},
        ', ', coalesce(_rfair_expression_sql(snapshot), CASE WHEN with_loaded THEN 'rfair_snapshot' END, 'false'),
        ' AS _rfair_snapshot',
        ', CASE WHEN _rfair_reviewer IS NULL THEN -1 - (hash(_rfair_item, source_row) >> 1)::BIGINT ELSE ',
        _rfair_author_sql('_rfair_reviewer'), ' END AS _rfair_author',
        ', ', _rfair_key_faults_sql(order_by), ' AS _rfair_key_faults FROM (', {{ joined }}, ') AS reviews',
        CASE
            WHEN dedupe THEN ' QUALIFY _rfair_reviewer IS NULL OR 1 = row_number() OVER ('
            || {{ one_list }} || ', _rfair_reviewer ORDER BY '
            || _rfair_order_sql(coalesce(order_by, 'position::DOUBLE')) || ')'
        END
    )
{%- endset %}

{% set carried_column = "concat(', ', each['sql'], ' AS _rfair_carried_', each['name'])" %}
{% set valued -%}
    concat(
        'SELECT *, ',
        CASE
            WHEN exposure IS NOT NULL THEN 'coalesce(' || _rfair_expression_sql(exposure) || '::DOUBLE, 0)'
            WHEN with_loaded
                THEN 'CASE WHEN typeof(rfair_exposure) != ''BOOLEAN'' THEN coalesce(rfair_exposure::DOUBLE, 0) END'
            ELSE 'NULL::DOUBLE'
        END,
        ' AS _rfair_observed, ',
        _rfair_expression_sql(coalesce(utility::VARCHAR, 'utility')), '::DOUBLE AS _rfair_utility',
        {{ fragments.joined(fragments.carried, carried_column) }},
        ' FROM (', {{ labelled }}, ') AS reviews'
    )
{%- endset %}

{% set chosen -%}
    concat(
        'SELECT reviews.*',
        CASE WHEN codes IS NOT NULL THEN ' REPLACE (_rfair_codes._rfair_code AS _rfair_item)' END,
        ' FROM (', {{ valued }}, ') AS reviews',
        ' LEFT JOIN (SELECT item AS _rfair_code, item_id AS _rfair_id FROM ' || codes
        || ') AS _rfair_codes ON _rfair_codes._rfair_id = reviews._rfair_item',
        ' WHERE ' || _rfair_key_sql('reviews._rfair_item') || ' IN (SELECT item_key FROM ' || only_items || ')'
    )
{%- endset %}

CREATE OR REPLACE MACRO _rfair_ranking_sql(
    reviews_sql, group_by, item_id, reviewer_id, order_by, utility, carried,
    reviewers_sql := NULL, items_sql := NULL, only_items := NULL, dedupe := FALSE,
    snapshot := NULL, exposure := NULL, with_ties := FALSE, codes := NULL, with_loaded := TRUE
) AS
concat(
    _rfair_require_single_values(
        [{{ ['item_id', 'reviewer_id', 'order_by', 'utility', 'snapshot', 'exposure'] | join('::VARCHAR, ') }}::VARCHAR]
        || list_transform(_rfair_groupings(group_by), lambda each: each['expression'])
        || list_transform({{ fragments.carried }}, lambda each: each['sql'])
    ),
    'SELECT *, ',
    CASE
        WHEN order_by IS NULL THEN 'position::DOUBLE'
        ELSE 'row_number() OVER (' || {{ one_list }} || ' ORDER BY ' || _rfair_order_sql(order_by) || ')'
    END,
    ' AS _rfair_position, ',
    CASE
        WHEN with_ties AND order_by IS NOT NULL
            THEN 'rank() OVER (' || {{ one_list }} || ' ORDER BY ' || _rfair_order_sql(order_by, last := '') || ')'
        ELSE 'NULL::INTEGER'
    END,
    ' AS _rfair_tie FROM (', {{ chosen }}, ') AS reviews' -- noqa: PRS
);
