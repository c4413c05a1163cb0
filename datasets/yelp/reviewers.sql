-- The users, with their years on Yelp at the time of the dump's newest review.
{% if source %}
SELECT
    {% if 'yelping_since' in columns and 'date' in review_columns %}
    (SELECT year(max(date::DATE)) FROM rfair_reviews) - year(yelping_since::DATE) AS years_on_yelp,
    {% endif %}
    *
FROM {{ source }}
{% endif %}
