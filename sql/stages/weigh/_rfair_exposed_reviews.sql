-- The rows of `grouped_reviews` with their attention, as in _rfair_exposed_ranking.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_exposed_reviews(
    grouped_reviews, positions, tied, traffic, attention, top_k, cuts_observed
) AS TABLE
SELECT * FROM _rfair_exposed_ranking(grouped_reviews, positions, tied, traffic, attention, top_k, cuts_observed);
