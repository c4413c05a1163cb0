-- Each list's plain mean of the value, and its mean as readers see it: weighted by attention.
-- Stage: by item
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_ratings(rated) AS TABLE
SELECT
    item_id,
    snapshot,
    count(*) AS reviews,
    sum(x) AS total,
    favg(y) AS mean,
    {{ fragments.ratio('fsum(x * y)', 'total') }} AS perceived
FROM query_table(rated)
GROUP BY item_id, snapshot;
