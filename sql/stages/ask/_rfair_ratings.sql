-- Each list's plain mean of the value, and its mean as readers see it: weighted by attention.
-- Stage: by item
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_ratings(rated) AS TABLE
SELECT
    reading,
    item_id,
    snapshot,
    sum(times)::BIGINT AS reviews,
    sum(x) AS total,
    fsum(times * y) / reviews AS mean,
    {{ fragments.ratio('fsum(x * y)', 'total') }} AS perceived
FROM query_table(rated)
GROUP BY reading, item_id, snapshot;
