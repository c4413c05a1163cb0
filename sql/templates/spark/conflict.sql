-- Raises the error for a key that Spark found on rows that differ.
{% import 'checks/problems.jinja' as problems %}
{% set where = "'the " ~ role ~ " hold the key ', " ~ key | literal ~ ", ' more than once, with different values'" %}
SELECT error({{ problems.message('conflicting rows', where) }})
