-- The attention that the reviews of each tie share: tie_first, tie_last, exposure.
-- Without `shares_ties`, each keeps that of its own position, and this has no rows.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_tied(ranked_reviews, shares_ties, attention, top_k) AS TABLE
SELECT * FROM _rfair_shared_attention(ranked_reviews, attention, top_k, 'attention', 'top_k')
WHERE shares_ties;
