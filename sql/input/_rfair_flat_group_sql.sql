-- The one grouping of a flat metric as SQL, which raises if it is a list. Without one, a constant.
CREATE OR REPLACE MACRO _rfair_flat_group_sql(group_by) AS
CASE
    WHEN group_by IS NULL THEN '0'
    WHEN typeof(group_by) LIKE '%[]' THEN error('group_by must be one column or expression. Make a call for each.')
    ELSE format(
        '_rfair_flat_one_group({}) AS "{}"',
        _rfair_groupings(group_by)[1]['expression'], replace(_rfair_groupings(group_by)[1]['name'], '"', '')
    )
END;
