-- What each review adds to its group's lift: the attention that it gets beyond its due, as a share
-- of all that the group is due. A group's contributions sum to its lift less 1.
-- Stage: by item
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_contributions(weighted_reviews, lifts, cut_offs, is_sliced, has_snapshots) AS TABLE
WITH _rfair_contributed AS (
    SELECT
        lifted.slice,
        reviews.group_by,
        lifted.query,
        reviews.item_id,
        reviews.snapshot,
        reviews.group_name,
        reviews.review_row AS source_row,
        reviews.position,
        reviews.got AS attention,
        reviews.due AS expected,
        {{ fragments.ratio('reviews.a', 'lifted.expected') }} AS contribution,
        depth.*
    FROM query_table(weighted_reviews) AS reviews
    INNER JOIN query_table(lifts) AS lifted ON reviews.estimate = lifted.estimate
    CROSS JOIN query_table(cut_offs) AS depth
)

{{ fragments.list_table('_rfair_contributed', 'weighted_reviews') }} -- noqa: PRS
ORDER BY {{ fragments.by_slice }}, group_by, query, item_id, snapshot, position, source_row;
