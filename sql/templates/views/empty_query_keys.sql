-- A row like those of _rfair_warnings, if some items lack a key of a query's order.
SELECT
    'empty query key' AS problem,
    'warning' AS severity,
    count(*) AS count,
    'item ' || min(_rfair_item) AS example,
    format(
        'In the query {}, a key of the order is empty for {:,} of the items. NULL ranks last.',
        {{ name | literal }}, count(*)
    ) AS advice
FROM ({{ ordered }})
WHERE _rfair_key_faults > 0
HAVING count(*) > 0
