-- Adds up the tasks' findings, and makes the checks of _rfair_require_sound that need all lists.
{% import 'problems.jinja' as problems %}
{% set too_many = "group_by, ' has ', count(*), ' values, and max_groups is ', " ~ max_groups | literal %}
CREATE TABLE totals AS
SELECT problem, sum(count)::BIGINT AS count, min(example) AS example
FROM findings
GROUP BY problem;

CREATE TABLE labels AS
SELECT DISTINCT group_by, example AS group_name FROM findings WHERE problem = 'label';

CREATE TABLE no_reviews AS
SELECT error({{ problems.message('empty source', "'there are no reviews to measure'") }})
FROM totals
WHERE problem = 'reviews' AND count = 0;

CREATE TABLE too_many_groups AS
SELECT error({{ problems.message('too many groups', too_many) }})
FROM labels
GROUP BY group_by
HAVING count(*) > {{ max_groups | literal }};
