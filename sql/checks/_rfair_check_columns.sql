-- What `placed` carries for _rfair_oddities. The hashes are the costly part: they are NULL, and
-- their checks are off, when `has_reviewer` is false or order_by is NULL.
{% import 'fragments.jinja' as fragments %}
{% set keys = fragments.joined('_rfair_order_terms(order_by)', "each['key']", ', ') %}
CREATE OR REPLACE MACRO _rfair_check_columns(has_reviewer, order_by) AS [
    { 'name': 'unmatched', 'sql': '_rfair_unmatched' },
    { 'name': 'authorship', 'sql': CASE WHEN has_reviewer THEN '_rfair_authorship' ELSE 'NULL::UBIGINT' END },
    {
        'name': 'order_key',
        'sql': coalesce(
            'hash(_rfair_item, ' || {{ keys }} || ')', -- noqa: PRS
            'NULL::UBIGINT'
        )
    }
];
