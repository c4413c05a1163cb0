-- The public columns of _rfair_ratings.
-- Stage: by item, inlined
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_item_perception(
    ratings, slices, cut_offs, value_name, is_sliced, has_snapshots
) AS TABLE
WITH _rfair_named AS (
    SELECT
        lists.slice,
        value_name AS value,
        item_id,
        snapshot,
        means.reviews,
        means.mean,
        means.perceived,
        means.perceived - means.mean AS gap,
        depth.*
    FROM query_table(ratings) AS means
    LEFT JOIN query_table(slices) AS lists USING (item_id, snapshot)
    CROSS JOIN query_table(cut_offs) AS depth
    WHERE means.reading = 0
)

{{ fragments.list_table('_rfair_named', 'slices') }} -- noqa: PRS
ORDER BY {{ fragments.by_slice }}, item_id, snapshot;
