-- The percentiles of each item-level measure over the items that show a group: a box plot's data.
{% import 'fragments.jinja' as fragments %}
WITH _rfair_percentiles AS (
    {% for measure in fragments.measures %}
        SELECT
            group_by,
            group_name,
            '{{ measure }}' AS measure,
            count(*) AS items,
            quantile_cont({{ measure }}, [0.05, 0.25, 0.5, 0.75, 0.95]) AS percentiles
        FROM {{ item_rows }}
        WHERE {{ measure }} IS NOT NULL
        GROUP BY group_by, group_name
        {{ 'UNION ALL' if not loop.last }}
    {% endfor %}
)

SELECT
    group_by,
    group_name,
    measure,
    items,
    percentiles[1] AS p5,
    percentiles[2] AS p25,
    percentiles[3] AS median,
    percentiles[4] AS p75,
    percentiles[5] AS p95
FROM _rfair_percentiles
ORDER BY group_by, group_name, measure
