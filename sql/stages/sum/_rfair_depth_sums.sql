-- How many of a group's reviews stand within each depth of the lists that readers reach: `shown`.
-- If each list is shuffled, that count has the mean `expected` and the `variance`, which takes no account
-- of ties or of repeat reviewers. A review that ties across the depth counts in part. NULL is whole lists.
-- Stage: by item
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_depth_sums(grouped_reviews, counted_rows, weights) AS TABLE
WITH _rfair_near_the_top AS (
    SELECT
        group_by,
        item_id,
        snapshot,
        group_name,
        coalesce(tie_first, position) AS opening,
        coalesce(tie_last, position) AS closing
    FROM query_table(grouped_reviews)
    WHERE CASE
        WHEN observed IS NULL THEN opening <= {{ DEPTHS | max }}
        ELSE error(
            'A profile cuts modelled attention at each depth, and exposure is what readers really saw. Leave it out.'
        )
    END
),

_rfair_shown_counts AS MATERIALIZED (
    SELECT
        group_by,
        item_id,
        snapshot,
        group_name,
        {% for depth in DEPTHS %}
            sum(greatest(0, least({{ depth }}, closing) - opening + 1) / (closing - opening + 1))
                AS within_{{ depth }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM _rfair_near_the_top
    GROUP BY group_by, item_id, snapshot, group_name
),

_rfair_places_held AS (
    SELECT
        group_by,
        item_id,
        snapshot,
        sum(COLUMNS('^within_'))
    FROM _rfair_shown_counts
    GROUP BY group_by, item_id, snapshot
),

_rfair_counted_lists AS (
    SELECT
        lists.slice,
        group_by,
        lists.query,
        group_name,
        lists.n,
        cells.written / lists.n AS share,
        unnest([{{ DEPTHS | join(', ') }}, NULL]) AS depth,
        unnest([
            own.within_{{ DEPTHS | join(', own.within_') }},
            cells.written - cells.hidden
        ]) AS shown,
        unnest([held.within_{{ DEPTHS | join(', held.within_') }}, lists.held])
            AS places
    FROM query_table(counted_rows) AS cells
    INNER JOIN query_table(weights) AS lists USING (reading, item_id, snapshot)
    LEFT JOIN _rfair_shown_counts AS own USING (group_by, item_id, snapshot, group_name)
    LEFT JOIN _rfair_places_held AS held USING (group_by, item_id, snapshot)
    WHERE lists.visits > 0 AND cells.is_reported
)

SELECT
    slice,
    group_by,
    query,
    group_name,
    depth,
    coalesce(sum(shown), 0) AS shown,
    coalesce(sum(share * places), 0) AS expected,
    coalesce(sum({{ fragments.ratio_or_0('share * (1 - share) * places * (n - places)', 'n - 1') }}), 0) AS variance
FROM _rfair_counted_lists
GROUP BY slice, group_by, query, group_name, depth;
