-- The rows that have a disparity in one table of verdicts and not the same in the other, the widest first.
{% import 'fragments.jinja' as fragments %}
SELECT
    one.*,
    other.exposure_lift AS other_lift,
    other.verdict AS other_verdict,
    count(*) OVER () AS changes
FROM ({{ one }}) AS one
INNER JOIN ({{ other }}) AS other
    ON {{ fragments.same('one', 'other', ['slice', 'group_by', 'query', 'group_name']) }}
WHERE one.verdict != other.verdict AND (one.verdict LIKE '%-exposed' OR other.verdict LIKE '%-exposed')
ORDER BY abs(one.exposure_lift - other.exposure_lift) DESC, one.group_by ASC, one.group_name ASC
LIMIT 1
