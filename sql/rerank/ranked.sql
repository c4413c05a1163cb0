-- The re-ranked rows, in the form that the measures take.
{% import 'rerank/policy.jinja' as policy %}
SELECT
    {{ group | literal }} AS group_by,
    item_id,
    {{ policy.label(group) if sole_group is none else sole_group | literal }} AS group_name,
    position,
    NULL::DOUBLE AS utility
FROM {{ rows }}
