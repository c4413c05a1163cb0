-- NULL, unless one of these expressions would make several rows of a review: then it raises.
{% import 'checks/problems.jinja' as problems %}
{# Within a subquery, unnest is harmless. #}
{% set outside = "split_part(json_serialize_sql('SELECT 1 ORDER BY ' || each)::VARCHAR, '\"SUBQUERY\"', 1)" %}
{% set unnesting = '(?i)"function_name":"(unnest|unlist|regexp_split_to_table|generate_subscripts)"' %}
CREATE OR REPLACE MACRO _rfair_require_single_values(expressions) AS
list_transform(expressions, lambda each: CASE
    WHEN regexp_matches({{ outside }}, '{{ unnesting }}')
        THEN error({{ problems.message('several values', "each, ' unnests a list'") }})
END)[1]::VARCHAR;
