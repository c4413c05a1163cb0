-- The columns that measures need from _rfair_ranking_sql, under fixed names:
-- item_id, position, utility, source_row, group_1, group_2, …, and each 'expression AS name' of `extra`.
CREATE OR REPLACE MACRO _rfair_narrow_sql(ranking_sql, group_by, extra) AS
format(
    'SELECT _rfair_item AS item_id, _rfair_position AS position, _rfair_utility AS utility,
        source_row{} FROM ({}) AS reviews',
    coalesce(list_aggregate(
        list_transform(
            range(1, len(_rfair_groupings(group_by)) + 1),
            lambda number: format(', _rfair_group_{0} AS group_{0}', number)
        ) || list_transform(extra::VARCHAR[], lambda column_sql: ', ' || column_sql),
        'string_agg', ''
    ), ''),
    ranking_sql
);
