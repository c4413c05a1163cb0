-- The variance of each difference with viewers as clusters, as a few who read much can make a gap. `rfair_viewers`
-- lists the viewer of each impression of a review. Without it, this has no rows.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_viewer_variances(exposed_reviews, compared_cells, compared_sides) AS TABLE
WITH _rfair_viewings AS (
    SELECT
        group_by,
        item_id,
        snapshot,
        group_name,
        rfair_viewers::VARCHAR[] AS viewers,
        unnest(viewers) AS viewer,
        exposure / len(viewers) AS x
    FROM query_table(exposed_reviews)
    WHERE rfair_viewers IS NOT NULL AND observed > 0
),

_rfair_viewer_sums AS (
    SELECT
        cell.side,
        seen.viewer,
        fsum(seen.x * cell.weight * (seen.group_name = cell.group_name)::DOUBLE) AS got,
        fsum(seen.x * cell.due / cell.mean * cell.written / cell.n) AS due
    FROM _rfair_viewings AS seen
    INNER JOIN query_table(compared_cells) AS cell USING (group_by, item_id, snapshot)
    GROUP BY cell.side, seen.viewer
),

-- What each lift changes by if the viewer is left out.
_rfair_viewer_pulls AS (
    SELECT
        half.comparison,
        sum(CASE
            WHEN half.expected - own.due > 1e-9 * half.expected
                THEN half.sign * (own.got - half.lift * own.due) / (half.expected - own.due)
            ELSE 0
        END) ** 2 AS square
    FROM _rfair_viewer_sums AS own
    INNER JOIN query_table(compared_sides) AS half USING (side)
    GROUP BY half.comparison, own.viewer
)

SELECT
    comparison AS estimate,
    sum(square) AS variance,
    greatest(2, least(1e6, {{ fragments.ratio_or_0('3 * variance * variance', 'sum(square * square)') }})) AS df
FROM _rfair_viewer_pulls
GROUP BY comparison;
