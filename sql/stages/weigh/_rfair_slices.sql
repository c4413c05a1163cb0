-- The slice of each list: item_id, snapshot, slice. Without slice_by, it has no rows.
-- Stage: by item
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_slices(ranked_reviews, is_sliced) AS TABLE
WITH _rfair_values AS (
    SELECT DISTINCT
        COLUMNS('^(item_id|snapshot|{{ fragments.snapshot_sign }})$'),
        slice_by
    FROM query_table(ranked_reviews)
    WHERE is_sliced
)

SELECT
    * EXCLUDE (slice_by),
    min({{ fragments.label('slice_by') }}) AS slice
FROM _rfair_values
GROUP BY ALL
HAVING CASE
    WHEN count(DISTINCT {{ fragments.label('slice_by') }}) = 1 THEN TRUE
    ELSE error(concat(
        'slice_by varies within a list: item ', item_id, ' has both ', slice, ' and ',
        max({{ fragments.label('slice_by') }}), '. A slice holds whole lists. If an item has a list for each value, ',
        'pass it as snapshot too. If it describes reviews, make it a group_by.'
    ))
END;
