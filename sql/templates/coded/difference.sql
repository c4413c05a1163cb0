-- The numbers of items that are wanted and not ranked, and the reverse.
{% import 'templates/coded/wanted.jinja' as wanted %}
SELECT
    count(*) FILTER (WHERE is_wanted AND NOT is_ranked) AS lacking,
    count(*) FILTER (WHERE is_ranked AND NOT is_wanted) AS further
FROM (
    SELECT
        items.is_ranked,
        {{ wanted.is_wanted(query_rows) }} AS is_wanted
    FROM {{ items }} AS items
)
