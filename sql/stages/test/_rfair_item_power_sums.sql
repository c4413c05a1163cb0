-- Each group's sums over the items that hold it, as clusters.jinja explains. An item is `ordered` if any of
-- its reviews gets other attention than its due, and `pure` if it holds one group.
-- Stage: by item
{% import 'stages/test/clusters.jinja' as clusters %}
CREATE OR REPLACE MACRO _rfair_item_power_sums(cells, lifts) AS TABLE
WITH _rfair_members AS MATERIALIZED (
    SELECT
        family,
        estimate,
        item_id,
        sum(weight * exposure - exposure_lift * written * due) AS own,
        sum(weight * exposure - written * due) AS a,
        sum(written * (weight * weight * mu2 + (weight * mean - due) * (weight * mean - due))) AS unevenness
    FROM query_table(cells)
    GROUP BY family, estimate, item_id
),

_rfair_whole_items AS (
    SELECT
        family,
        item_id,
        sum(a) AS all_a,
        sum(unevenness) AS all_unevenness,
        1 / count(*) AS part
    FROM _rfair_members
    GROUP BY family, item_id
)

SELECT
    estimate,
    {{ clusters.power_sums('lifted.exposure_share') }},
    sum(part) AS items,
    {% for name, term in {'ordered_items': '1', 'ordered_parts': 'part', 'pure_items': 'floor(part)'}.items() %}
        sum(CASE WHEN all_unevenness > 1e-24 * lifted.all_aa THEN {{ term }} ELSE 0 END)::DOUBLE
            AS {{ name }}{{ ',' if not loop.last }}
    {% endfor %}
FROM _rfair_members
INNER JOIN _rfair_whole_items USING (family, item_id)
INNER JOIN query_table(lifts) AS lifted USING (estimate)
GROUP BY estimate;
