-- The group whose lift in the first places is furthest beyond its lift over whole lists.
{% import 'fragments.jinja' as fragments %}
SELECT
    whole.*,
    first_places.exposure_lift AS first_lift
FROM {{ whole }} AS whole
INNER JOIN {{ first_places }} AS first_places
    ON {{ fragments.same('whole', 'first_places', ['slice', 'group_by', 'query', 'group_name']) }}
WHERE whole.reviews >= {{ min_reviews | literal }} AND first_lift IS NOT NULL
ORDER BY abs(first_lift - 1) - abs(whole.exposure_lift - 1) DESC, whole.estimate ASC
LIMIT 1
