-- For each comparison, the items of both sides, and those that _rfair_clustered calls telling.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_telling_items(compared_items, side_items, family_pairs, differences) AS TABLE
WITH _rfair_paired_items AS MATERIALIZED (
    SELECT
        pairs.pair AS family,
        whole.item_id,
        sum(whole.reviews) AS reviews,
        bool_or(whole.is_ordered) AS is_ordered,
        bool_or(whole.is_ordered_within) AS is_ordered_within
    FROM query_table(side_items) AS whole
    INNER JOIN query_table(family_pairs) AS pairs ON whole.family = pairs.family
    GROUP BY pairs.pair, whole.item_id
),

_rfair_item_counts AS (
    SELECT
        family,
        count(*) AS items,
        count(*) FILTER (is_ordered) AS ordered_items
    FROM _rfair_paired_items
    GROUP BY family
),

_rfair_member_items AS (
    SELECT
        own.comparison,
        compared.family,
        own.item_id,
        sum(own.members) AS members
    FROM query_table(compared_items) AS own
    INNER JOIN query_table(differences) AS compared ON abs(own.comparison) = compared.estimate
    GROUP BY own.comparison, compared.family, own.item_id
),

_rfair_member_counts AS (
    SELECT
        comparison,
        family,
        count(*) FILTER (matters) AS with_members,
        count(*) FILTER (matters AND members = reviews) AS pure_items
    FROM (
        SELECT
            *,
            CASE WHEN comparison > 0 THEN is_ordered ELSE is_ordered_within END AS matters
        FROM _rfair_member_items
        INNER JOIN _rfair_paired_items USING (family, item_id)
    )
    GROUP BY comparison, family
)

SELECT
    comparison AS estimate,
    items,
    least(with_members, CASE WHEN comparison > 0 THEN ordered_items ELSE with_members END - pure_items) AS telling_items
FROM _rfair_member_counts
INNER JOIN _rfair_item_counts USING (family);
