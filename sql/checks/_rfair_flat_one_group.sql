-- A group's value, unless it is a list, which would make a group of each combination.
{% from 'checks/flat_problems.jinja' import list_as_group %}
CREATE OR REPLACE MACRO _rfair_flat_one_group(value) AS
CASE WHEN suffix(typeof(value), ']') THEN error('The group is a list. {{ list_as_group }}') ELSE value END;
