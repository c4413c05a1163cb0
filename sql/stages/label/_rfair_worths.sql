-- What each review's label is `worth` to a lift: the attention that it gets and is due, under all queries and in all
-- its lists. Raises on an id that several reviews share.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_worths(weighted_ranking, validated) AS TABLE
SELECT
    review_key,
    sum(got + due) AS worth
FROM query_table(weighted_ranking)
WHERE (SELECT verified.is_valid FROM query(coalesce('FROM ' || validated, 'SELECT true AS is_valid')) AS verified)
GROUP BY review_key
HAVING {{ fragments.unless(
    'count(*) > 1 AND min(reviewer) < max(reviewer)',
    "concat('Several reviews have the id ', review_key, '. A label needs a unique one: name it with review_id.')"
) }};
