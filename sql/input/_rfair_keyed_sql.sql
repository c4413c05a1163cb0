-- A subquery over reviewers or items with one row per key, which it adds as _rfair_key.
-- Repeats of a row count once. Rows that share a key but differ raise an error, or, when
-- `strict` is false, are marked in _rfair_conflicting. Only repeated keys are read in full.
{% import 'fragments.jinja' as fragments %}
{% import 'checks/problems.jinja' as problems %}
{% import 'input/names.jinja' as names %}
{% set conflict = problems.message(
    'conflicting rows', "'the {role} hold the key ', _rfair_key, ' more than once, with different values'"
) %}
{% set keyed -%}
    'SELECT *, ' || _rfair_key_sql(_rfair_expression_sql(key)) || ' AS _rfair_key FROM ' || scan_sql || ' AS ' || role
    || '{{ names.end_of_scan }}'
{%- endset %}
{% set one_per_key -%}
    $$_rfair_repeats AS MATERIALIZED (
        SELECT hash(_rfair_key) AS _rfair_hash FROM _rfair_keyed
        WHERE _rfair_key IS NOT NULL GROUP BY ALL HAVING count(*) > 1
    )
    SELECT *, false AS _rfair_conflicting
    FROM _rfair_keyed ANTI JOIN _rfair_repeats ON hash(_rfair_key) = _rfair_hash
    UNION ALL
    SELECT * EXCLUDE (_rfair_content),
        count(DISTINCT _rfair_content) OVER (PARTITION BY _rfair_key) > 1 AS _rfair_conflicting
    FROM (
        SELECT *, row(*COLUMNS(
            lambda name: NOT regexp_full_match(name, '(source_row|filename|rowid)([_:]1)?')
        )) AS _rfair_content
        FROM _rfair_keyed SEMI JOIN _rfair_repeats ON hash(_rfair_key) = _rfair_hash
    )
    QUALIFY row_number() OVER (PARTITION BY _rfair_key ORDER BY source_row ASC) = 1$$
{%- endset %}
CREATE OR REPLACE MACRO _rfair_keyed_sql(scan_sql, key, role, strict := TRUE, distinct_keys := FALSE) AS
CASE
    WHEN distinct_keys THEN '(' || {{ keyed }} || ')'
    ELSE '(WITH _rfair_keyed AS NOT MATERIALIZED (' || {{ keyed }} || '), ' || {{ one_per_key }} || CASE
        WHEN strict THEN replace($$ AND {{ fragments.unless('_rfair_conflicting', conflict) }}$$, '{role}', role)
        ELSE ''
    END || ')'
END;
