-- The impressions that match no review, and a key that several reviews share.
-- `counted` tells those reviews apart.
{% import 'fragments.jinja' as fragments %}
WITH _rfair_known AS (
    SELECT
        {% for name in keys %}
            {{ fragments.key_text(keys[name]) }} AS _rfair_{{ name }},
        {% endfor %}
        count({{ counted }}) AS copies
    FROM rfair_reviews AS reviews -- noqa: AL05
    GROUP BY ALL
)

SELECT
    coalesce(sum(_rfair_impressions), 0) AS total,
    coalesce(sum(CASE WHEN copies IS NULL THEN _rfair_impressions END), 0) AS "unknown",
    coalesce(min(CASE WHEN copies IS NULL THEN _rfair_review_id END), 'NULL') AS example,
    (SELECT min(known._rfair_review_id) FROM _rfair_known AS known) AS own_example,
    min(CASE WHEN copies > 1 THEN _rfair_review_id END) AS repeated
FROM rfair_impressions
LEFT JOIN _rfair_known USING (_rfair_{{ keys | join(', _rfair_') }})
