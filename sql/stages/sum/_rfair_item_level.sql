-- The public columns and rows of _rfair_item_rows.
-- Stage: by item
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_item_level(item_rows, is_sliced, has_snapshots) AS TABLE
WITH _rfair_shown AS (
    SELECT
        slice,
        group_by,
        item_id,
        snapshot,
        group_name,
        reviews,
        {{ fragments.measures | join(',\n        ') }}
    FROM query_table(item_rows)
    WHERE reviews > 0
)

{{ fragments.list_table('_rfair_shown', 'item_rows') }} -- noqa: PRS
ORDER BY {{ fragments.by_slice }}, group_by, item_id, snapshot, group_name;
