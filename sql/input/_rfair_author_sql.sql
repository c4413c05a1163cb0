-- SQL for the number, 0 or more, that stands for a reviewer's id in every stage.
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_author_sql(id_sql) AS
format($$({{ fragments.fingerprint('{0}') }} >> 1)::BIGINT$$, id_sql);
