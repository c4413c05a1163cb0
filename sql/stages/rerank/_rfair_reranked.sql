-- The rows of `grouped_reviews` under a policy, with the new position and the previous_position.
-- The reviews of a group or slice that it does not know (`is_known`) keep their positions, and the
-- others share out the rest.
-- Stage: by item
{% import 'stages/rerank/policy.jinja' as policy %}
{% set draw = policy.draw("concat(rules.seed, '.', rules.draw)", 'reviews.item_id', 'rules.group_name') %}
{% set taper = "coalesce(rules.taper, 'inf'::DOUBLE)" %}
CREATE OR REPLACE MACRO _rfair_reranked(grouped_reviews, group_names, slices, policy_rows) AS TABLE
-- The draws go by the policy's spelling, so that the order is the same whichever is commonest here.
WITH _rfair_rules AS MATERIALIZED (
    SELECT DISTINCT
        rules.*,
        named.group_name AS name_here
    FROM query_table(policy_rows) AS rules
    LEFT JOIN query_table(group_names) AS named ON _rfair_folded(rules.group_name) = _rfair_folded(named.spelling)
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
    FROM query_table(grouped_reviews) AS reviews
    LEFT JOIN query_table(slices) AS lists USING (item_id, snapshot)
    LEFT JOIN _rfair_rules AS rules
        ON
            reviews.group_name = rules.name_here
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
            WHEN count(utility) = 0 AND (SELECT min(keep) FROM query_table(policy_rows)) = 'utility'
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
