-- The sums of `compared_cells` in each item. `spread` is the variance of what the group gets if each list is shuffled.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_compared_items(compared_cells) AS TABLE
SELECT
    side,
    estimate,
    family,
    item_id,
    max(scale) AS scale,
    sum(written) AS members,
    fsum(weight * exposure) AS got,
    fsum(written * due) AS due,
    sum(weight * weight * mu2 * {{ fragments.ratio_or_0('written * (n - written)', 'n - 1') }}) AS spread
FROM query_table(compared_cells)
GROUP BY side, estimate, family, item_id;
