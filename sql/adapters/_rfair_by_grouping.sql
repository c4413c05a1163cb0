-- Turns the columns group_1, group_2, … into rows: group_by, group_name, and the other columns.
CREATE OR REPLACE MACRO _rfair_by_grouping(input_rows, group_by) AS TABLE
SELECT * FROM query(coalesce(
    list_aggregate(
        list_transform( -- noqa: LT01
            _rfair_groupings(group_by), -- noqa: PRS
            lambda each, number: format(
                'SELECT ''{}'' AS group_by, group_{} AS group_name,
                    COLUMNS(lambda name: NOT regexp_full_match(name, ''group_\d+'')) FROM {}',
                replace(each['name'], '''', ''''''), number, input_rows
            )
        ),
        'string_agg', ' UNION ALL '
    ),
    error('group_by is required: a column or an expression, or a list of them.')
));
