-- Every product of the metadata or the reviews, once, with stars, review_count and price.
WITH _rfair_reviewed AS (
    SELECT
        {{ item_id }}::VARCHAR AS _rfair_product,
        avg({{ stars }}) AS _rfair_stars,
        count(*) AS _rfair_reviews,
        min(source_row) AS _rfair_first_review
    FROM {{ reviews }} AS reviews -- noqa: AL05
    GROUP BY ALL
),

_rfair_listed AS (
    {% if source %}
    SELECT * FROM {{ source }}
    QUALIFY row_number() OVER (PARTITION BY {{ key }} ORDER BY source_row) = 1
    {% else %}
    SELECT NULL::VARCHAR AS {{ key }}, NULL::BIGINT AS source_row LIMIT 0
    {% endif %}
)

SELECT
    coalesce({{ key }}::VARCHAR, _rfair_product) AS {{ key }},
    coalesce({{ 'average_rating::DOUBLE,' if 'average_rating' in columns }} _rfair_stars) AS stars,
    coalesce({{ 'rating_number::BIGINT,' if 'rating_number' in columns }} _rfair_reviews, 0)
        AS review_count,
    {% if 'price' in columns %}
    -- A range counts as its lower end. Scraps of web page, which are common, are no price.
    try_cast(regexp_extract(
        replace(price::VARCHAR, ',', ''), '^(?:from )?\$?(\d+(?:\.\d+)?)(?: - \$[\d.]+)?$', 1
    ) AS DOUBLE) AS price,
    {% endif %}
    {% for column in columns if column not in ['stars', 'review_count', 'price', 'source_row'] %}
    {% if column | identifier != key %}
    {{ column | identifier }},
    {% endif %}
    {% endfor %}
    row_number() OVER (ORDER BY source_row NULLS LAST, _rfair_first_review) AS source_row
FROM _rfair_listed
FULL JOIN _rfair_reviewed ON _rfair_listed.{{ key }}::VARCHAR = _rfair_reviewed._rfair_product
