-- The ranked reviews with their attention. `by_position` is that of the position alone, which the
-- paper's measures keep to. `exposure` is what the lifts count: observed, shared in a tie, or the same.
-- `cuts_observed` says that top_k was given, and is no default that observed exposure may ignore.
-- Stage: by item, inlined
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_exposed_ranking(
    ranked_reviews, positions, tied, traffic, attention, top_k, cuts_observed
) AS TABLE
-- In the join, the model could read the reviews' columns.
WITH _rfair_position_curve AS (
    SELECT * FROM _rfair_review_attention(positions, attention, top_k)
),

-- On Spark, each task has found its own.
_rfair_each_tie AS (
    SELECT DISTINCT ON (tie_first, tie_last) * FROM query_table(tied)
)

SELECT
    reviews.*,
    curve.shown,
    CASE WHEN reviews.position IS NOT NULL THEN curve.exposure END AS by_position,
    coalesce(reviews.observed / coalesce(visits.observed, 1), sharing.exposure, curve.exposure) AS exposure
FROM query_table(ranked_reviews) AS reviews
-- Each has a match. After an inner join, the planner would take the reviews for as few as the positions.
LEFT JOIN _rfair_position_curve AS curve ON coalesce(reviews.position, 1) = curve.position
LEFT JOIN _rfair_each_tie AS sharing ON reviews.tie_first = sharing.tie_first AND reviews.tie_last = sharing.tie_last
LEFT JOIN query_table(traffic) AS visits ON reviews.item_id = visits.item_id AND reviews.snapshot = visits.snapshot
WHERE {{ fragments.unless(
    'cuts_observed AND reviews.observed IS NOT NULL',
    "'top_k cuts modelled attention, and exposure is what readers really saw. Leave top_k out.'"
) }};
