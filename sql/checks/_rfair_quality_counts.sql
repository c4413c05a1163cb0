-- Counts the reviews, and what is amiss with them: problem, count, example.
-- `labelled_reviews` carries `unmatched`. No example names a reviewer.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_quality_counts(labelled_reviews) AS TABLE
{% for problem, condition, each in [
    ('unknown reviewer', 'unmatched', 1), ('NULL utility', 'utility IS NULL', 1),
    ('repeated review', 'copies > 0', 'copies'),
] %}
    SELECT
        '{{ problem }}' AS problem,
        coalesce(sum({{ each }}), 0)::BIGINT AS count,
        'in item ' || min(item_id) AS example
    FROM query_table(labelled_reviews)
    WHERE {{ condition }}
    UNION ALL
{% endfor %}
SELECT
    'reviews' AS problem,
    count(*) AS count,
    NULL AS example
FROM query_table(labelled_reviews);
