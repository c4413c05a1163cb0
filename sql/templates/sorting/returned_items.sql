-- The items that some query returns.
{% import 'fragments.jinja' as fragments %}
SELECT * FROM {{ items }} AS items
WHERE items.item_key IN (SELECT {{ fragments.key_text('results.item_id') }} FROM {{ queries }} AS results)
