-- With ties = 'share', the mean attention of the positions that each tie holds.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_tied(ranked_reviews, ties, attention, top_k, positions_given, has_exposure) AS TABLE
WITH _rfair_sharing AS NOT MATERIALIZED (
    SELECT * FROM query_table(ranked_reviews)
    WHERE CASE
        WHEN ties = 'source_row' THEN FALSE
        WHEN ties IS DISTINCT FROM 'share' THEN error(concat('ties is "source_row" or "share", not "', ties, '".'))
        WHEN has_exposure THEN error('ties shares modelled attention, and exposure is observed. Leave one of them out.')
        WHEN positions_given
            THEN error('ties = share needs order_by, since given positions never tie. Pass it, or leave ties out.')
        ELSE TRUE
    END
)

SELECT
    reviews.item_id,
    reviews.snapshot,
    reviews.tie,
    avg(curve.exposure) AS exposure
FROM _rfair_sharing AS reviews
INNER JOIN _rfair_attention('_rfair_sharing', attention, top_k, 'attention', 'top_k') AS curve
    ON reviews.position = curve.position
GROUP BY reviews.item_id, reviews.snapshot, reviews.tie
HAVING count(*) > 1;
