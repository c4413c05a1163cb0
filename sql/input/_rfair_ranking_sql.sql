-- The query that joins, groups and ranks reviews. The macros run it, and the façade stores it as
-- a view, so it names no private macro. It returns the columns of the reviews, and:
--   _rfair_item, _rfair_position, _rfair_utility, _rfair_group_1, _rfair_group_2, …
--   _rfair_snapshot        which of its item's lists a review is in; false if there is only one
--   _rfair_observed        the attention that it was observed to get, or NULL
--   _rfair_person          its reviewer or, as snapshots repeat a review, whatever else ties it together
--   _rfair_author          a hash of that, or a negative number of its own if it has none
--   _rfair_tie_first, _rfair_tie_last  with `with_ties`, the positions that it shares, or NULL
--   _rfair_copies          how many more rows of the source hold the same review
--   _rfair_unmatched       whether the reviewers lack this review's author
--   _rfair_carried_<name>  for each {name, sql} of `carried`
--   _rfair_key_faults      see _rfair_key_faults_sql
-- Groups see the three tables side by side. The other expressions see one flat row in which the
-- review's columns come first. `reviewers_sql` and `items_sql` come from _rfair_keyed_sql.
-- `only_items` names a table of the item_key to rank. A window in an expression still sees them all.
-- `codes` names a table with a number, `item`, for each item_id. _rfair_item is then that number.
-- With `adopts`, the source's own columns stand in for options: see _rfair_identified_sql, and
-- rfair_snapshot and rfair_exposure. Where the reviews are one part of many, `settled` names a table of what
-- all parts showed: the columns of _rfair_recorded_sql, and each `crowd` of _rfair_counted_once_sql.
-- `up_to` names one of the query's CTEs, whose rows it then gives instead.
{% import 'fragments.jinja' as fragments %}
{% from 'input/labelling.jinja' import labelled, listed, order %}
{% from 'input/positions.jinja' import one_list, positions, ranked %}

{# A real column comes before its stand-in. #}
{% set stand_ins -%}
    concat(
        CASE
            WHEN order_by IS NULL AND exposure IS NULL THEN ', ''-inf''::DOUBLE AS position'
            WHEN order_by IS NULL THEN ', NULL::DOUBLE AS position'
        END,
        CASE WHEN utility IS NULL THEN ', NULL::DOUBLE AS utility' END,
        CASE WHEN adopts THEN ', false AS rfair_snapshot, NULL::BOOLEAN AS rfair_exposure' END,
        ', NULL::BOOLEAN AS tie_first, NULL::BOOLEAN AS tie_last'
    )
{%- endset %}

{% set is_wanted -%}
    _rfair_key_sql('_rfair_item') || ' IN (SELECT item_key FROM ' || only_items || ')'
{%- endset %}

{% set has_window -%}
    regexp_matches(concat_ws(' ', group_by::VARCHAR, order_by, utility, exposure, carried::VARCHAR), '(?i)\bover\b')
{%- endset %}

{% set described -%}
    concat(
        'SELECT *, ', _rfair_key_faults_sql(order_by), ' AS _rfair_key_faults, ',
        CASE
            WHEN snapshot IS NULL THEN '_rfair_reviewer'
            ELSE $$coalesce(
                {{ fragments.key_text('_rfair_reviewer') }},
                'review ' || _rfair_review, _rfair_signature || ' on ' || _rfair_item
            )$$
        END, ' AS _rfair_person',
        ', try_cast(' || parts['recorded'] || '::VARCHAR AS DOUBLE) AS _rfair_recorded',
        ' FROM (', parts['labelled']['opening'], '_rfair_once', parts['labelled']['closing'], ') AS reviews'
    )
{%- endset %}

{% set carried_column = "concat(', ', each['sql'], ' AS _rfair_carried_', each['name'])" %}
{# The author is hashed before the sort, which then need not carry the reviewer's id. #}
{% set valued -%}
    concat(
        'SELECT *, CASE WHEN _rfair_person IS NULL THEN -1 - (hash(_rfair_item, source_row) >> 1)::BIGINT ELSE ',
        _rfair_author_sql('_rfair_person'), ' END AS _rfair_author, ',
        CASE
            WHEN exposure IS NOT NULL THEN 'coalesce(' || _rfair_expression_sql(exposure) || '::DOUBLE, 0)'
            WHEN adopts
                THEN 'CASE WHEN typeof(rfair_exposure) != ''BOOLEAN'' THEN coalesce(rfair_exposure::DOUBLE, 0) END'
            ELSE 'NULL::DOUBLE'
        END,
        ' AS _rfair_observed, ',
        _rfair_expression_sql(coalesce(utility::VARCHAR, 'utility')), '::DOUBLE AS _rfair_utility',
        {{ fragments.joined(fragments.carried, carried_column) }},
        ' FROM (FROM _rfair_described AS reviews',
        CASE
            WHEN dedupe THEN ' QUALIFY _rfair_person IS NULL OR 1 = row_number() OVER (PARTITION BY '
            || {{ one_list }} || ', _rfair_person ORDER BY ' || parts['order'] || ', source_row ASC)'
        END,
        ') AS reviews'
    )
{%- endset %}

{% set chosen -%}
    concat(
        'SELECT reviews.*',
        CASE WHEN codes IS NOT NULL THEN ' REPLACE (_rfair_codes._rfair_code AS _rfair_item)' END,
        ' FROM (', {{ valued }}, ') AS reviews',
        ' LEFT JOIN (SELECT item AS _rfair_code, item_id AS _rfair_id FROM ' || codes
        || ') AS _rfair_codes ON _rfair_codes._rfair_id = reviews._rfair_item',
        ' WHERE ' || {{ is_wanted }}
    )
{%- endset %}

{% set parts -%}
    {
        'labelled': {{ labelled }},
        'key': _rfair_recorded_key(order_by),
        'recorded': coalesce(
            _rfair_expression_sql(position_column), '"' || _rfair_recorded_key(order_by) || '"'
        ),
        'order': _rfair_order_sql({{ order }})
    }
{%- endset %}

CREATE OR REPLACE MACRO _rfair_ranking_sql(
    reviews_sql, group_by, carried, item_id := NULL, reviewer_id := NULL, order_by := NULL, utility := NULL,
    reviewers_sql := NULL, items_sql := NULL, only_items := NULL, codes := NULL, settled := NULL,
    position_column := NULL, review_id := NULL, snapshot := NULL, exposure := NULL, ties := 'share',
    with_ties := FALSE, keep_repeats := FALSE, dedupe := FALSE, adopts := TRUE, is_adopted := FALSE,
    up_to := NULL
) AS
list_transform([{{ parts }}], lambda parts: concat( -- noqa: PRS
    _rfair_require_single_values(
        [{{ ['item_id', 'reviewer_id', 'review_id', 'order_by', 'position_column', 'utility', 'snapshot', 'exposure']
            | join('::VARCHAR, ') }}::VARCHAR]
        || list_transform(_rfair_groupings(group_by), lambda each: each['expression'])
        || list_transform({{ fragments.carried }}, lambda each: each['sql'])
    ),
    CASE
        WHEN order_by IS NOT NULL AND position_column IS NOT NULL
            THEN error('order_by and position_column both say where a review stands. Give one of them.')
    END,
    'WITH _rfair_identified AS NOT MATERIALIZED (',
    _rfair_identified_sql(reviews_sql, item_id, reviewer_id, review_id, {{ stand_ins }}, adopts, is_adopted), '), ',
    _rfair_counted_once_sql(
        parts['labelled'], {{ listed }}, len(_rfair_groupings(group_by)), parts['order'],
        is_adopted OR (adopts AND reviewer_id IS NULL), settled, keep_repeats,
        CASE WHEN NOT {{ has_window }} AND parts['recorded'] IS NULL THEN {{ is_wanted }} END
    ),
    ', _rfair_described AS NOT MATERIALIZED (', {{ described }}, ')',
    CASE
        WHEN parts['recorded'] IS NOT NULL
            THEN concat(', _rfair_record AS MATERIALIZED (', _rfair_recorded_sql(settled), ')')
    END,
    ', _rfair_chosen AS NOT MATERIALIZED (', {{ chosen }}, ') ', -- noqa: PRS
    coalesce('FROM ' || up_to, list_transform([{{ positions }}], lambda places: {{ ranked }})[1])
))[1];
