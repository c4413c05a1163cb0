-- A policy's rows with their types. Raises if it is damaged, or is for another grouping or slicing.
-- Stage: overall
{% set texts = ['slice_by', 'slice', 'group_by', 'group_name', 'keep'] %}
{% set numbers = ['factor', 'cap', 'taper', 'bonus', 'jitter', 'lowest_utility', 'seed', 'draw'] %}
{# What each number must be, under which `keep`. #}
{% set rules = [
    ('factor', "keep = 'order'", 'factor >= 1', 'a number, 1 or more'),
    ('cap', "keep = 'order'", 'cap >= 0 AND cap = floor(cap)', 'a whole number, 0 or more'),
    ('taper', 'taper IS NOT NULL', 'taper >= 0', 'empty, or a position'),
    ('bonus', "keep = 'utility'", 'TRUE', 'a number'),
    ('jitter', "keep = 'utility'", 'jitter >= 0', 'a number, 0 or more'),
    ('lowest_utility', "keep = 'utility'", 'TRUE', 'a number'),
    ('seed', 'TRUE', 'seed >= 0 AND seed = floor(seed)', 'a whole number, 0 or more'),
    ('draw', 'TRUE', 'draw >= 0 AND draw = floor(draw)', 'a whole number, 0 or more'),
] %}
CREATE OR REPLACE MACRO _rfair_policy_rows(policy, groupings, slicing) AS TABLE
-- A real column comes before its stand-in. In a CSV file, the label 1.10 must stay text.
WITH _rfair_policy_source AS (
    SELECT * FROM query(
        'SELECT *{% for name in texts + numbers %}, NULL AS {{ name }}{% endfor %} FROM ' -- noqa: LT05
        || regexp_replace(_rfair_scan_sql(policy), 'auto_type_candidates := \[.*?\]', 'all_varchar := true', 'g')
    )
),

_rfair_policy_values AS MATERIALIZED (
    SELECT
        source_row,
        {% for name in texts %}
            {{ name }}::VARCHAR AS {{ name }},
        {% endfor %}
        {% for name in numbers %}
            CASE
                WHEN {{ name }} IS NOT NULL THEN coalesce(try_cast({{ name }} AS DOUBLE), 'nan'::DOUBLE)
            END AS {{ name }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM _rfair_policy_source
),

_rfair_policy_damage AS (
    SELECT
        source_row,
        CASE
            WHEN group_by IS NULL THEN 'has no group_by'
            WHEN group_name IS NULL THEN 'has no group_name'
            WHEN (keep IN ('order', 'utility')) IS NOT TRUE THEN 'has no keep of order or utility'
            WHEN (slice IS NULL) != (slice_by IS NULL) THEN 'has only one of slice and slice_by'
            {% for name, applies, holds, wanted in rules %}
                WHEN {{ applies }} AND (isfinite({{ name }}) AND {{ holds }}) IS NOT TRUE
                    THEN 'needs a {{ name }} that is {{ wanted }}'
            {% endfor %}
            WHEN row_number() OVER (PARTITION BY slice, group_by, group_name ORDER BY source_row) > 1
                THEN 'repeats the group ' || group_name
            WHEN (slice_by IS DISTINCT FROM first_value(slice_by) OVER all_rows)
                THEN 'has another slice_by than the first row'
            {% for name in ['keep', 'cap', 'taper', 'jitter', 'lowest_utility', 'seed', 'draw'] %}
                WHEN ({{ name }} IS DISTINCT FROM first_value({{ name }}) OVER one_slice)
                    THEN 'has another {{ name }} than the other groups'
            {% endfor %}
        END AS fault,
        first_value(group_name) OVER (PARTITION BY group_by, _rfair_folded(group_name) ORDER BY source_row)
            AS first_name
    FROM _rfair_policy_values
    WINDOW all_rows AS (ORDER BY source_row), one_slice AS (PARTITION BY slice ORDER BY source_row)
),

_rfair_policy_check AS (
    SELECT
        CASE
            WHEN count(*) = 0 THEN error('The policy has no rows. Write it again with --policy-output.')
            WHEN count(fault) > 0
                THEN error(concat(
                    'The policy is damaged: row ', min(CASE WHEN fault IS NOT NULL THEN source_row END), ' ',
                    arg_min(fault, source_row), '. Mend it, or write it again with --policy-output.'
                ))
            WHEN bool_or(group_name != first_name)
                THEN error(concat(
                    'The policy has a rule for each of ',
                    min(CASE WHEN group_name != first_name THEN format('"{}" and "{}"', first_name, group_name) END),
                    ', which are spellings of one group. Fit it again, and write it with --policy-output.'
                ))
            WHEN
                list_sort(list(DISTINCT lower(group_by)))
                != list_sort(list_transform(groupings, lambda name: lower(name)))
                THEN error(concat(
                    'The policy is for the grouping ', string_agg(DISTINCT group_by, ' and ' ORDER BY group_by),
                    ', not ', array_to_string(groupings, ' and '), '. Pass that as group_by, or fit a policy to this.'
                ))
            WHEN lower(min(slice_by)) != lower(coalesce(slicing, ''))
                THEN error(concat('The policy differs by ', min(slice_by), '. Pass that as slice_by.'))
            ELSE TRUE
        END AS is_valid
    FROM _rfair_policy_values INNER JOIN _rfair_policy_damage USING (source_row)
)

SELECT policy_values.* EXCLUDE (source_row) REPLACE (seed::BIGINT AS seed, draw::BIGINT AS draw)
FROM _rfair_policy_check AS checked
LEFT JOIN _rfair_policy_values AS policy_values ON TRUE
WHERE checked.is_valid;
