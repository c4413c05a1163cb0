-- What `placed` carries for _rfair_oddities. Looking for repeated reviews is the costly part, and
-- is off unless `thorough`.
CREATE OR REPLACE MACRO _rfair_check_columns(thorough) AS [
    { 'name': 'unmatched', 'sql': '_rfair_unmatched' },
    {
        'name': 'authorship',
        'sql': CASE
            WHEN thorough
                THEN 'CASE WHEN _rfair_author >= 0 THEN hash(_rfair_item, _rfair_snapshot, _rfair_author) END'
            ELSE 'NULL::UBIGINT'
        END
    }
];
