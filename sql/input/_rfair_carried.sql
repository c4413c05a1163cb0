-- A further column for _rfair_ranking_sql. Without an expression it is NULL or, if `optional`,
-- the source's column of that name: a real column comes before an alias. A list becomes a row.
{% import 'fragments.jinja' as fragments %}
{% set parts = fragments.joined('_rfair_groupings(expression)', "each['expression']", ', ') %}
CREATE OR REPLACE MACRO _rfair_carried(name, expression, optional) AS {
    'name': name,
    'sql': CASE
        WHEN typeof(expression) LIKE '%[]'
            THEN coalesce(
                '(' || {{ parts }} || ')', -- noqa: PRS
                'NULL::BOOLEAN'
            )
        WHEN expression IS NOT NULL THEN _rfair_expression_sql(expression)
        WHEN optional THEN 'NULL::BOOLEAN AS ' || name || ', ' || name
        ELSE 'NULL::BOOLEAN'
    END
};
