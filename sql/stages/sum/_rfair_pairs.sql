-- WRE between each two groups of a list. It is the WRE of a list that holds those two alone.
-- Stage: by item
{% import 'checks/unlabelled.jinja' as unlabelled %}
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_pairs(exposed_reviews, slices, wre_macro, is_sliced, has_snapshots) AS TABLE
WITH _rfair_visible AS MATERIALIZED (
    SELECT
        group_by,
        item_id,
        snapshot,
        group_name,
        utility,
        by_position AS exposure
    FROM query_table(exposed_reviews)
    WHERE {{ unlabelled.refused('shown') }} AND shown
),

_rfair_present AS (
    SELECT DISTINCT
        group_by,
        item_id,
        snapshot,
        group_name
    FROM _rfair_visible
),

_rfair_group_pairs AS MATERIALIZED (
    SELECT
        group_by,
        item_id,
        snapshot,
        pair_id,
        unnest([first_group, second_group]) AS group_name,
        unnest([second_group, first_group]) AS other_group
    FROM (
        SELECT
            one.group_by,
            one.item_id,
            one.snapshot,
            one.group_name AS first_group,
            other.group_name AS second_group,
            row_number() OVER () AS pair_id
        FROM _rfair_present AS one
        INNER JOIN _rfair_present AS other USING (group_by, item_id, snapshot)
        WHERE one.group_name < other.group_name
    )
),

_rfair_pair_lists AS NOT MATERIALIZED (
    SELECT
        pairs.group_by,
        pairs.pair_id AS item_id,
        TRUE AS snapshot,
        pairs.group_name,
        reviews.exposure,
        reviews.utility
    FROM _rfair_group_pairs AS pairs
    INNER JOIN _rfair_visible AS reviews USING (group_by, item_id, snapshot, group_name)
    WHERE reviews.utility IS NOT NULL AND reviews.exposure IS NOT NULL
),

_rfair_measured AS (
    SELECT
        lists.slice,
        pairs.group_by,
        pairs.item_id,
        pairs.snapshot,
        pairs.group_name,
        pairs.other_group,
        inversions.wre
    FROM _rfair_group_pairs AS pairs
    LEFT JOIN query_table(slices) AS lists USING (item_id, snapshot)
    LEFT JOIN query('FROM ' || wre_macro || '(''_rfair_pair_lists'')') AS inversions
        ON pairs.pair_id = inversions.item_id AND pairs.group_name = inversions.group_name
)

{{ fragments.list_table('_rfair_measured', 'slices') }} -- noqa: PRS
ORDER BY ALL;
