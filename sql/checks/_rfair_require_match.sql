-- One row, is_valid = true, unless no review has a row in another table: then it raises.
-- It takes the arguments of _rfair_mismatch.
{% import 'fragments.jinja' as fragments %}
{% import 'checks/problems.jinja' as problems %}
CREATE OR REPLACE MACRO _rfair_require_match(reviews_sql, review_key, side_sql, side_key, role) AS TABLE
SELECT {{ fragments.unless('count(*) > 0', problems.message('no match', 'min(example)')) }} AS is_valid
FROM _rfair_mismatch(reviews_sql, review_key, side_sql, side_key, role);
