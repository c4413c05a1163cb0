-- A row like those of _rfair_warnings, on the reviews whose item is not among the items.
{% import 'checks/problems.jinja' as problems %}
SELECT
    'unknown item' AS problem,
    'warning' AS severity,
    sum(reviewed.reviews)::BIGINT AS count,
    'in item ' || min(reviewed.item_id) AS example,
    '{{ problems.advice["unknown item"] }}' AS advice
FROM {{ item_numbers }} AS reviewed
ANTI JOIN {{ items }} AS items ON reviewed.item_key = items._rfair_key
HAVING count(*) > 0
