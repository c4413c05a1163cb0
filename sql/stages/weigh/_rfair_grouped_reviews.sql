-- A row per review and grouping: group_1, group_2, … become group_by and group_name.
-- `groupings` names each of those columns, or skips it with NULL. `validated` is NULL once it has run.
-- Stage: by item, inlined
{% import 'fragments.jinja' as fragments %}
{% set one_grouping -%}
    'SELECT ''' || replace(each, '''', '''''') || ''' AS group_by, group_' || number || ' AS group_name,
        COLUMNS(lambda name: NOT regexp_full_match(name, ''group_\d+'')) FROM ' || labelled_reviews
{%- endset %}
CREATE OR REPLACE MACRO _rfair_grouped_reviews(labelled_reviews, validated, groupings) AS TABLE
SELECT * FROM query(concat(
    'FROM (',
    coalesce(
        {{ fragments.joined('groupings', one_grouping, ' UNION ALL ') }}, -- noqa: PRS
        error('group_by is required: a column or an expression, or a list of them.')
    ),
    ')',
    ' WHERE (SELECT verified.is_valid FROM ' || validated || ' AS verified)'
));
