-- The stored rows with further columns, which `further` has for each source_row.
{% import 'fragments.jinja' as fragments %}
{% import 'checks/problems.jinja' as problems %}
WITH _rfair_further AS MATERIALIZED (
    SELECT
        source_row AS review_row,
        {% for name, source in columns.items() %}
            {{ source }} AS {{ name }},
        {% endfor %}
        _rfair_unmatched AS unmatched
    FROM ({{ further }})
)

SELECT
    reviews.* REPLACE (reviews.unmatched OR further.unmatched AS unmatched),
    further.* EXCLUDE (review_row, unmatched)
FROM {{ rows }} AS reviews
-- If the stored rows were hashed, they would not stay together by item, and every later stage would be slower.
LEFT JOIN (SELECT * FROM _rfair_further WHERE {{ fragments.seems_few('review_row') }}) AS further
    ON reviews.review_row = further.review_row
-- A user's macro can hide an unnest from _rfair_require_single_values.
WHERE {{ fragments.unless(
    '(SELECT count(*) FROM _rfair_further) != ' ~ size,
    problems.message('several values', "'an expression makes more or fewer rows than there are reviews'")
) }}
