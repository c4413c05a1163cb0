-- The rows of _rfair_attention for the positions of reviews. Nothing is cut where exposure is observed,
-- which a macro may learn only from the rows.
CREATE OR REPLACE MACRO _rfair_review_attention(positions, attention, top_k) AS TABLE
SELECT * FROM _rfair_attention(
    positions, attention, top_k, 'attention', 'top_k',
    is_whole := (SELECT bool_or(held.is_observed) FROM query_table(positions) AS held)
);
