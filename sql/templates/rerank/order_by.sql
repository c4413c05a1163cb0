{# `slices` holds the policy's rows by slice and grouping. Each of `groupings` has its `column`, whether that
   `is_fractional`, and its groups by the `spellings` that were seen and by their `folded` label. All is SQL. #}
{% import 'fragments.jinja' as fragments %}
{% import 'stages/rerank/policy.jinja' as policy %}
{% set is_postgres = dialect == 'postgres' %}
{# Only a number with a fraction needs the long form of a label, in which 5.0 is '5'. #}
{% macro label(value, is_fractional) -%}
    {% if not is_fractional -%}
        coalesce({{ value }}::VARCHAR, 'unknown')
    {%- elif is_postgres -%}
        coalesce(regexp_replace({{ value }}::VARCHAR, '\.0+$', ''), 'unknown')
    {%- else -%}
        {{ fragments.label(value) }}
    {%- endif %}
{%- endmacro %}
{% macro name_of(grouping) -%}
{% set spelling = label(grouping.column, grouping.is_fractional) %}
CASE {{ spelling }}
{% for spelt, name in grouping.spellings.items() %}
    WHEN {{ spelt }} THEN {{ name }}
{% endfor %}
    ELSE CASE {{ fragments.folded(spelling, dialect) }}
{% for folded, name in grouping.folded.items() %}
        WHEN {{ folded }} THEN {{ name }}
{% endfor %}
        ELSE {{ spelling }}
    END
END
{%- endmacro %}
{% macro number(by_grouping, column, otherwise, operator) -%}
({% for rows in by_grouping %}CASE rfair_groups[{{ loop.index }}]
{% for row in rows %}
    WHEN {{ row.group_name }} THEN {{ row[column] }}
{% endfor %}
    ELSE {{ otherwise }}
END{{ operator if not loop.last }}{% endfor %})
{%- endmacro %}
{% macro sort_key(by_grouping) -%}
    {% set rule = by_grouping[0][0] %}
    {% set draw = policy.draw(rule.salt, 'item_id', "array_to_string(rfair_groups, ':')", dialect) %}
    {% if rule.keep == "'order'" %}
{{ policy.stretched('("position" - ' ~ draw ~ ')', number(by_grouping, 'factor', 1, ' * '), rule.cap, rule.taper) }}
    {%- else %}
-({{ policy.boosted('utility', rule.lowest_utility, number(by_grouping, 'bonus', 0, ' + '), rule.jitter, draw) }})
    {%- endif %}
{%- endmacro %}
{% set sort_keys -%}
{% if slice_by %}
CASE {{ label(slice_by.column, slice_by.is_fractional) }}
{% for name, by_grouping in slices.items() %}
WHEN {{ name }} THEN
    {{ sort_key(by_grouping) | indent(4) }}
{% endfor %}
END
{%- else %}
{{ sort_key(slices.values() | first) }}
{%- endif %}
{%- endset %}
{% set names %}{% for grouping in groupings %}{{ name_of(grouping) }}{{ ', ' if not loop.last }}{% endfor %}{% endset %}
{# Each group is named once, as the policy spells it. #}
{% if is_postgres %}
(
    SELECT {{ sort_keys | indent(8) }}
    FROM (SELECT ARRAY[{{ names | indent(4) }}] AS rfair_groups OFFSET 0) AS rfair_review
)
{% else %}
[
    {{ sort_keys | indent(4) }}
    FOR rfair_groups IN [[{{ names | indent(4) }}]]
][1]
{% endif %}
ASC, "position" ASC
