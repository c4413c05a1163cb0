-- The sums of each subgroup that fixes up to `depth` attributes and is large enough. The empty one is all reviews.
-- Stage: overall
{% import 'stages/discover/subgroups.jinja' as subgroups %}
{% set last = 'len(attributes)' %}
{% set sets -%}
    flatten(flatten(list_transform(range(1, {{ last }} + 1), lambda i: list_transform(
        list_prepend(0, range(i + 1, CASE WHEN depth >= 2 THEN {{ last }} + 1 ELSE 0 END)),
        lambda j: list_transform(
            list_prepend(0, range(j + 1, CASE WHEN depth >= 3 AND j > 0 THEN {{ last }} + 1 ELSE 0 END)),
            lambda k: '(' || concat_ws(', ', 'level_' || i, 'level_' || nullif(j, 0), 'level_' || nullif(k, 0)) || ')'
        )
    ))))
{%- endset %}
{# Each attribute has two levels at the least. #}
{% set fewest = subgroups.choices('2 * ' ~ last, '4 * ' ~ last, '8 * ' ~ last) %}
CREATE OR REPLACE MACRO _rfair_subgroups(combinations, attributes, depth, min_reviews) AS TABLE
SELECT * FROM query(CASE
    WHEN (depth IN (1, 2, 3)) IS NOT TRUE THEN error('depth is how many attributes a subgroup may fix: 1, 2 or 3.')
    WHEN {{ fewest }} > {{ subgroups.most_subgroups }} THEN {{ subgroups.too_many(fewest) }}
    ELSE format(
        'SELECT list_filter([{}], lambda level: level IS NOT NULL)::INTEGER[] AS subgroup,
            sum(k) AS k, fsum(o) AS o, fsum(e) AS e, fsum(v) AS v
        FROM {} GROUP BY GROUPING SETS ((), {})',
        list_aggregate(list_transform(range(1, {{ last }} + 1), lambda i: 'level_' || i), 'string_agg', ', '),
        combinations,
        list_aggregate({{ sets }}, 'string_agg', ', ')
    )
END)
WHERE k >= min_reviews AND e > 0 AND NOT list_contains(subgroup, 0);
