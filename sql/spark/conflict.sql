-- Raises the error for a key that Spark found on rows that differ.
{% import 'problems.jinja' as problems %}
SELECT error({{ problems.message('conflicting rows', "'the " ~ role ~ " hold the key ', " ~ key | literal ~ ", ' more than once, with different values'") }})
