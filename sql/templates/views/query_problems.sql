-- Rows like those of _rfair_warnings: a log's items that match no item, and the items that lack a
-- key of a query's order.
{% import 'fragments.jinja' as fragments %}
SELECT
    'unmatched query item' AS problem,
    'warning' AS severity,
    count(DISTINCT results.item_key) AS count,
    min(results.item_key || ' in the query ' || results.query) AS example,
    'These ids of the log match no item, so they take attention and show no review. If they are many, check the ids.'
        AS advice
FROM {{ query_rows }} AS results
ANTI JOIN (
    SELECT DISTINCT item_id FROM {{ placed }}
) AS reviewed ON results.item_key = {{ fragments.key_text('reviewed.item_id') }}
{% if items %}
    ANTI JOIN {{ items }} AS items ON results.item_key = items._rfair_key
{% endif %}
WHERE {{ is_log | literal }}
HAVING count(*) > 0
{% for name, select in ordered.items() %}
    UNION ALL
    SELECT
        'empty query key' AS problem,
        'warning' AS severity,
        count(*) AS count,
        'item ' || min(_rfair_item) AS example,
        format(
            'In the query {}, a key of the order is empty for {:,} of the items. NULL ranks last.',
            {{ name | literal }}, count(*)
        ) AS advice
    FROM ({{ select }})
    WHERE _rfair_key_faults > 0
    HAVING count(*) > 0
{% endfor %}
