-- The dump has no file of reviewers. It repeats reviews, so activity counts products, not rows.
{% if source %}
SELECT * FROM {{ source }}
{% else %}
SELECT
    {{ reviewer_id }} AS {{ key }},
    count(DISTINCT {{ item_id }}) AS review_count,
    min(source_row) AS source_row
FROM rfair_reviews
GROUP BY ALL
{% endif %}
