-- A row like those of _rfair_warnings, on the reviews whose item is not among the items.
{% import 'fragments.jinja' as fragments %}
{% import 'checks/problems.jinja' as problems %}
SELECT
    'unknown item' AS problem,
    'warning' AS severity,
    count(*) AS count,
    'in item ' || min(reviews._rfair_item) AS example,
    '{{ problems.advice["unknown item"] }}' AS advice
FROM ({{ reviews }}) AS reviews
ANTI JOIN {{ items }} AS items ON items._rfair_key = {{ fragments.key_text('reviews._rfair_item') }}
HAVING count(*) > 0
