-- Counts the reviews, and those with each oddity: problem, count, example.
-- `labelled_reviews` carries `unmatched`. With NULL as `repeats`, which is costly, no review counts as repeated.
-- No example names a reviewer.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_quality_counts(labelled_reviews, repeats) AS TABLE
WITH _rfair_repeated_reviews AS (
    SELECT
        item_id,
        count(*) AS copies
    FROM query_table(labelled_reviews)
    SEMI JOIN query('FROM ' || coalesce(repeats, labelled_reviews || ' LIMIT 0')) USING (item_id, reviewer)
    GROUP BY item_id, snapshot, reviewer
    HAVING count(*) > 1
)

{% for problem, condition in [
    ('unknown reviewer', 'unmatched'), ('NULL utility', 'utility IS NULL'), ('tied order', 'tie < position')
] %}
    SELECT
        '{{ problem }}' AS problem,
        count(*) AS count,
        'in item ' || min(item_id) AS example
    FROM query_table(labelled_reviews)
    WHERE {{ condition }}
    UNION ALL
{% endfor %}
SELECT
    'repeated review' AS problem,
    coalesce(sum(copies - 1), 0)::BIGINT AS count,
    'in item ' || min(item_id) AS example
FROM _rfair_repeated_reviews
UNION ALL
SELECT
    'reviews' AS problem,
    count(*) AS count,
    NULL AS example
FROM query_table(labelled_reviews);
