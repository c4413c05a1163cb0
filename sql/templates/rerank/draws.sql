-- The draw of each pair of a list and a group.
{% import 'stages/rerank/policy.jinja' as policy %}
SELECT {{ policy.draw(salt | literal, 'item', 'group_name') }} AS draw
FROM {{ cells }}
ORDER BY cell
