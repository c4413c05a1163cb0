-- The rows of _rfair_levels_of for each of `attributes`. Raises if they make too many subgroups to search.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
{% import 'stages/discover/subgroups.jinja' as subgroups %}
{% set one_attribute -%}
    format(
        $$FROM _rfair_levels_of('{}', {}, '{}', '{}')$$,
        ranked_reviews, number, replace(each['name'], chr(39), repeat(chr(39), 2)),
        replace(regexp_replace(each['expression'], '^\(([\w.]*"[^"]+")\)$', '\1'), chr(39), repeat(chr(39), 2))
    )
{%- endset %}
CREATE OR REPLACE MACRO _rfair_levels(ranked_reviews, validated, attributes, depth) AS TABLE
WITH _rfair_every_level AS MATERIALIZED (
    SELECT * FROM query(concat(
        'FROM (',
        coalesce(
            {{ fragments.joined('attributes', one_attribute, ' UNION ALL ') }}, -- noqa: PRS
            error('attributes is required: a column or an expression, or a list of them.')
        ),
        ')',
        ' WHERE (SELECT verified.is_valid FROM ' || validated || ' AS verified)'
    ))
),

_rfair_level_counts AS (
    SELECT count(*) AS n FROM _rfair_every_level
    GROUP BY attribute_number
),

_rfair_possible AS (
    SELECT {{ subgroups.choices('sum(n)', 'sum(n ** 2)', 'sum(n ** 3)') }} AS subgroups FROM _rfair_level_counts
)

SELECT * FROM _rfair_every_level
WHERE (
    SELECT CASE WHEN subgroups > {{ subgroups.most_subgroups }} THEN {{ subgroups.too_many('subgroups') }} ELSE TRUE END
    FROM _rfair_possible
);
