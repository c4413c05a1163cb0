-- The rows of `named_reviews` under a policy, with the new position and the previous_position.
-- The reviews of a group or slice that it does not know (`is_known`) keep their positions, and the
-- others share out the rest.
-- Stage: by item
{% import 'stages/rerank/policy.jinja' as policy %}
{% set draw = policy.draw('rules.salt', 'reviews.item_id', 'rules.labels') %}
{% set taper = "coalesce(rules.taper, 'inf'::DOUBLE)" %}
CREATE OR REPLACE MACRO _rfair_reranked(named_reviews, slices, policy_rows, groupings) AS TABLE
WITH _rfair_combined AS NOT MATERIALIZED (
    SELECT
        *,
        list_value(*COLUMNS('^group_\d+$')) AS combination
    FROM query_table(named_reviews)
),

_rfair_combination_parts AS (
    SELECT
        combination,
        lower(unnest(groupings)) AS grouping_name,
        unnest(combination) AS name_here
    FROM (SELECT DISTINCT combination FROM _rfair_combined)
),

-- The draws go by the policy's spelling, so that the order is the same whichever is commonest here.
_rfair_rules AS MATERIALIZED (
    SELECT
        parts.combination,
        rules.* EXCLUDE (group_by, group_name, factor, bonus),
        concat(rules.seed, '.', rules.draw) AS salt,
        string_agg(rules.group_name, ':' ORDER BY encode(rules.group_by)) AS labels,
        list_reduce(list(rules.factor ORDER BY encode(rules.group_by)), lambda a, b: a * b) AS factor, -- noqa: PRS
        list_reduce(list(rules.bonus ORDER BY encode(rules.group_by)), lambda a, b: a + b) AS bonus -- noqa: PRS
    FROM _rfair_combination_parts AS parts
    INNER JOIN query_table(policy_rows) AS rules
        ON
            parts.grouping_name = lower(rules.group_by)
            AND _rfair_folded(parts.name_here) = _rfair_folded(rules.group_name)
    GROUP BY ALL
    HAVING count(*) = len(groupings)
),

_rfair_keyed_reviews AS (
    SELECT
        reviews.*,
        lists.slice,
        rules.keep IS NOT NULL AS is_known,
        {{ draw }} AS drawn,
        CASE rules.keep
            WHEN 'order'
                THEN {{ policy.stretched('(reviews.position - drawn)', 'rules.factor', 'rules.cap', taper) }}
            ELSE -({{ policy.boosted('reviews.utility', 'lowest_utility', 'bonus', 'jitter', 'drawn') }})
        END AS sort_key
    FROM _rfair_combined AS reviews
    LEFT JOIN query_table(slices) AS lists USING (item_id, snapshot)
    LEFT JOIN _rfair_rules AS rules
        ON
            reviews.combination = rules.combination
            AND CASE WHEN (SELECT count(slice) FROM query_table(policy_rows)) > 0 THEN lists.slice END
            IS NOT DISTINCT FROM rules.slice
),

_rfair_turns AS MATERIALIZED (
    SELECT
        * EXCLUDE (drawn, sort_key),
        row_number() OVER (PARTITION BY item_id, snapshot, is_known ORDER BY position ASC) AS turn,
        row_number() OVER (PARTITION BY item_id, snapshot, is_known ORDER BY sort_key ASC, position ASC) AS new_turn
    FROM _rfair_keyed_reviews
),

_rfair_rerank_check AS (
    SELECT
        CASE
            WHEN count(observed) > 0
                THEN error(
                    'Observed exposure belongs to the order that was shown, so no other can be judged by it. '
                    || 'Re-rank a view without it: SELECT * EXCLUDE (rfair_exposure) FROM rfair_ranked.'
                )
            WHEN NOT bool_or(is_known)
                THEN error('The policy knows none of the groups or slices here. Check group_by and slice_by.')
            WHEN count(utility) = 0 AND (SELECT max(keep) FROM query_table(policy_rows)) = 'utility'
                THEN error('The policy keeps the utility, and no review has one. Pass the one it was fitted to.')
            ELSE TRUE
        END AS is_valid
    FROM _rfair_turns
)

SELECT
    reviews.* EXCLUDE (turn, new_turn) REPLACE (slots.position AS position),
    reviews.position AS previous_position
FROM _rfair_turns AS reviews
INNER JOIN _rfair_turns AS slots
    ON
        reviews.item_id = slots.item_id AND reviews.snapshot = slots.snapshot
        AND reviews.is_known = slots.is_known AND reviews.new_turn = slots.turn
WHERE (SELECT checked.is_valid FROM _rfair_rerank_check AS checked);
