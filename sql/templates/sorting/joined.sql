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
-- Every row passes this filter, which the planner takes to leave few. So it hashes them and not the
-- stored rows, which stay together by item. Scattered, those would slow every later stage.
LEFT JOIN (SELECT * FROM _rfair_further WHERE review_row % 1 = 0 AND review_row - review_row = 0) AS further
    ON reviews.review_row = further.review_row
-- A user's macro can hide an unnest from _rfair_require_single_values.
WHERE {{ fragments.unless(
    '(SELECT count(*) FROM _rfair_further) != ' ~ size,
    problems.message('several values', "'an expression makes more or fewer rows than there are reviews'")
) }}
