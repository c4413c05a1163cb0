-- A row per review and grouping: group_1, group_2, … become group_by and group_name.
-- `groupings` names each of those columns, or skips it with NULL. `validated` is NULL once it has run.
-- Only the rarer spellings are looked up. Clean data has none, and then the join costs nothing.
-- Stage: by item, inlined
{% import 'fragments.jinja' as fragments %}
{% set one_grouping -%}
    CASE WHEN each IS NOT NULL THEN format(
        $$SELECT '{0}' AS group_by, coalesce(_rfair_name, group_{1}) AS group_name,
            COLUMNS(lambda name: NOT regexp_full_match(name, 'group_\d+|_rfair_(name|spelling)'))
        FROM {2} LEFT JOIN (
            SELECT spelling AS _rfair_spelling, group_name AS _rfair_name FROM {3}
            WHERE group_by = '{0}' AND spelling != group_name
        ) ON group_{1} = _rfair_spelling$$,
        replace(each, $$'$$, $$''$$), number, labelled_reviews, group_names
    ) END
{%- endset %}
CREATE OR REPLACE MACRO _rfair_grouped_reviews(labelled_reviews, group_names, validated, groupings) AS TABLE
SELECT * FROM query(concat(
    'FROM (',
    coalesce(
        {{ fragments.joined('groupings', one_grouping, ' UNION ALL ') }}, -- noqa: PRS
        error('group_by is required: a column or an expression, or a list of them.')
    ),
    ')',
    ' WHERE (SELECT verified.is_valid FROM ' || validated || ' AS verified)'
));
