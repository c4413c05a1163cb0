-- SQL for an expression's value as a key, in which 7, 7.0 and '7' are the same.
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_key_sql(expression_sql) AS
format($${{ fragments.key_text('{0}') }}$$, expression_sql);
