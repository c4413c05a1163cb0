-- The businesses with their price range, 1 to 4. Without their file, what the reviews tell.
{% if source %}
SELECT
    {% if 'attributes' in columns and 'price' not in columns %}
    -- Some exports hold the attributes as the text of a Python dict.
    try_cast(
        regexp_extract(attributes::VARCHAR, 'RestaurantsPriceRange2\W+u?\W?([1-4])', 1) AS BIGINT
    ) AS price,
    {% endif %}
    *
FROM {{ source }}
{% else %}
SELECT
    {{ item_id }} AS {{ key }},
    {% if 'stars' in review_columns %}
    avg(stars) AS stars,
    {% endif %}
    count(*) AS review_count,
    min(source_row) AS source_row
FROM {{ reviews }} AS reviews -- noqa: AL05
GROUP BY ALL
{% endif %}
