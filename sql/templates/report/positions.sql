-- Each group's share of the reviews at positions 1, 2, …, in ever wider bands, and at all of them.
WITH _rfair_counts AS MATERIALIZED (
    SELECT
        group_by,
        group_name,
        position,
        count(*) AS reviews
    FROM {{ grouped_reviews }}
    WHERE position IS NOT NULL
    GROUP BY group_by, group_name, position
),

_rfair_bands AS (
    SELECT
        group_by,
        min(position) AS first_position,
        max(position) AS last_position
    FROM _rfair_counts
    GROUP BY group_by, len(list_filter([1, 2, 3, 4, 5, 10, 20, 50, 100], lambda edge: edge < position))
),

_rfair_banded AS (
    SELECT
        counts.group_by,
        counts.group_name,
        bands.first_position,
        concat_ws('–', bands.first_position, nullif(bands.last_position, bands.first_position)) AS positions,
        counts.reviews
    FROM _rfair_counts AS counts
    INNER JOIN _rfair_bands AS bands
        ON
            counts.group_by = bands.group_by
            AND counts.position BETWEEN bands.first_position AND bands.last_position
    UNION ALL
    SELECT
        group_by,
        group_name,
        NULL AS first_position,
        'all' AS positions,
        written AS reviews
    FROM {{ item_rows }}
)

SELECT
    group_by,
    group_name,
    positions,
    sum(reviews) / sum(sum(reviews)) OVER (PARTITION BY group_by, positions) AS share
FROM _rfair_banded
GROUP BY group_by, group_name, positions, first_position
ORDER BY group_by ASC, first_position ASC NULLS LAST, group_name ASC
