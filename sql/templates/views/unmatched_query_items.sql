-- A row like those of _rfair_warnings, if some of a log's items match no item.
{% import 'fragments.jinja' as fragments %}
WITH _rfair_reviewed AS (
    SELECT DISTINCT item_id FROM {{ ranked_reviews }}
)

SELECT
    'unmatched query item' AS problem,
    'warning' AS severity,
    count(DISTINCT results.item_key) AS count,
    min(results.item_key || ' in the query ' || results.query) AS example,
    'These ids of the log match no item, so they take attention and show no review. If they are many, check the ids.'
        AS advice
FROM {{ query_rows }} AS results
ANTI JOIN _rfair_reviewed AS reviewed ON results.item_key = {{ fragments.key_text('reviewed.item_id') }}
{% if items %}
    ANTI JOIN {{ items }} AS items ON results.item_key = items._rfair_key
{% endif %}
HAVING count(*) > 0
