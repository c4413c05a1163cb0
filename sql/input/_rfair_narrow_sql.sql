-- The columns that measures need from _rfair_ranking_sql, under fixed names:
-- item_id, snapshot, position, tie_first, tie_last, utility, observed, reviewer, copies, review_time,
-- source_row, group_1, group_2, …, and the name of each of `carried`.
{% import 'fragments.jinja' as fragments %}
{% set group_column = "concat(', _rfair_group_', number, ' AS group_', number)" %}
{% set carried_column = "concat(', _rfair_carried_', each['name'], ' AS ', each['name'])" %}
CREATE OR REPLACE MACRO _rfair_narrow_sql(ranking_sql, group_count, carried, order_by := NULL) AS
concat(
    'SELECT _rfair_item AS item_id, _rfair_snapshot AS snapshot, _rfair_position AS position,
        _rfair_tie_first AS tie_first, _rfair_tie_last AS tie_last, _rfair_copies AS copies,
        _rfair_utility AS utility, _rfair_observed AS observed, _rfair_author AS reviewer,
        COLUMNS(''(?i)^(source_row|{{ fragments.snapshot_sign }})$'')',
    {{ fragments.joined('range(group_count)', group_column) }}, -- noqa: PRS
    {{ fragments.joined(fragments.carried, carried_column) }}, -- noqa: PRS
    ', _rfair_key_faults AS key_faults, ', _rfair_time_sql(order_by), ' AS review_time',
    -- A real column comes before its stand-in.
    ' FROM (SELECT *, NULL::BOOLEAN AS rfair_time, NULL::BOOLEAN AS "date" FROM (', ranking_sql, ')) AS reviews'
);
