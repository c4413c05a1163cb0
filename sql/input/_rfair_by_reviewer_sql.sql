-- A query for the rows of a table that has a `reviewer`, with `unmatched` and group_1, group_2, ….
-- `group_by` reads the reviewers alone. `reviewers_sql` has a row for each, and its _rfair_author.
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_by_reviewer_sql(rows_name, reviewers_sql, group_by) AS
concat(
    $$SELECT COLUMNS('^_rfair_own_(.*)') AS '\1', _rfair_unmatched AS unmatched$$,
    {{ fragments.group_labels('group') }}, -- noqa: PRS
    ' FROM (SELECT _rfair_own.*, reviewers._rfair_author IS NULL AS _rfair_unmatched',
    {{ fragments.group_values() }}, -- noqa: PRS
    -- Under their own names, these columns could be taken for the reviewers'.
    $$ FROM (SELECT COLUMNS('(.*)') AS '_rfair_own_\1' FROM $$, rows_name, ') AS _rfair_own',
    ' LEFT JOIN ', reviewers_sql, ' AS reviewers ON reviewers._rfair_author = _rfair_own._rfair_own_reviewer)'
);
