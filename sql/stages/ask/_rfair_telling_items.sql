-- For each comparison, the items of both sides, and those that _rfair_clustered calls telling.
-- A slice's counts are the baseline's, and what its own items change in them.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_telling_items(compared_items, side_items, sides, differences) AS TABLE
WITH _rfair_families AS (
    SELECT DISTINCT
        family,
        baseline_family
    FROM query_table(sides)
),

_rfair_based_items AS MATERIALIZED (
    SELECT
        whole.*,
        nullif(families.baseline_family, family) AS baseline_family
    FROM query_table(side_items) AS whole
    LEFT JOIN _rfair_families AS families USING (family)
),

_rfair_paired_items AS MATERIALIZED (
    SELECT
        later.family,
        later.baseline_family,
        later.item_id,
        coalesce(earlier.reviews, 0) AS base_reviews,
        later.reviews + base_reviews AS reviews,
        earlier.is_ordered IS TRUE AS was_ordered,
        later.is_ordered OR was_ordered AS is_ordered,
        later.is_ordered_within OR earlier.is_ordered_within IS TRUE AS is_ordered_within
    FROM _rfair_based_items AS later
    LEFT JOIN query_table(side_items) AS earlier
        ON later.baseline_family = earlier.family AND later.item_id = earlier.item_id
),

_rfair_item_changes AS MATERIALIZED (
    SELECT
        family,
        count(*) FILTER (base_reviews = 0) AS items,
        count(*) FILTER (is_ordered AND NOT was_ordered) AS ordered_items
    FROM _rfair_paired_items
    GROUP BY family
),

_rfair_held_items AS MATERIALIZED (
    SELECT
        own.family,
        own.item_id,
        lifted.group_number,
        own.members
    FROM query_table(compared_items) AS own
    LEFT JOIN query_table(sides) AS lifted USING (estimate)
    WHERE own.side > 0
),

_rfair_member_items AS MATERIALIZED (
    SELECT
        family,
        item_id,
        group_number,
        sum(held.members) AS members,
        sum(held.base_members) AS base_members
    FROM (
        SELECT * FROM _rfair_held_items
        UNION ALL BY NAME
        SELECT
            earlier.* REPLACE (later.family AS family),
            earlier.members AS base_members
        FROM _rfair_paired_items AS later
        INNER JOIN _rfair_held_items AS earlier
            ON later.baseline_family = earlier.family AND later.item_id = earlier.item_id
    ) AS held
    GROUP BY family, item_id, group_number
),

_rfair_member_changes AS MATERIALIZED (
    SELECT
        family,
        group_number,
        count(*) FILTER (is_ordered) - count(base_members) FILTER (was_ordered) AS with_members,
        count(*) FILTER (is_ordered AND members = reviews)
        - count(*) FILTER (was_ordered AND base_members = base_reviews) AS pure_items
    FROM _rfair_member_items
    LEFT JOIN _rfair_paired_items USING (family, item_id)
    GROUP BY family, group_number
),

-- Within items, each has a member on both sides.
_rfair_telling_within AS (
    SELECT
        own.estimate,
        count(*) FILTER (whole.is_ordered_within AND held.members < whole.reviews) AS telling_items
    FROM query_table(compared_items) AS own
    LEFT JOIN query_table(sides) AS lifted USING (estimate)
    LEFT JOIN _rfair_paired_items AS whole ON own.family = whole.family AND own.item_id = whole.item_id
    LEFT JOIN _rfair_member_items AS held
        ON own.family = held.family AND own.item_id = held.item_id AND lifted.group_number = held.group_number
    WHERE own.side < 0 AND NOT lifted.is_baseline
    GROUP BY own.estimate
)

SELECT
    unnest([compared.estimate, -compared.estimate]) AS estimate,
    later.items + earlier.items AS items,
    unnest([least(
        held.with_members + base_held.with_members,
        later.ordered_items + earlier.ordered_items - held.pure_items - base_held.pure_items
    ), inside.telling_items]) AS telling_items
FROM query_table(differences) AS compared
INNER JOIN _rfair_item_changes AS later ON compared.family = later.family
INNER JOIN _rfair_item_changes AS earlier ON compared.baseline_family = earlier.family
INNER JOIN _rfair_member_changes AS held ON compared.family = held.family AND compared.group_number = held.group_number
INNER JOIN _rfair_member_changes AS base_held
    ON compared.baseline_family = base_held.family AND compared.group_number = base_held.group_number
LEFT JOIN _rfair_telling_within AS inside ON compared.estimate = inside.estimate;
