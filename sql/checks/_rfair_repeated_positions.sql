-- The positions that a list holds more than once: item_id, position, copies.
-- A bit mask per 64 positions finds the suspect lists without a hash table the size of the input.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_repeated_positions(ranked_reviews, positions_given) AS TABLE
WITH _rfair_suspects AS (
    SELECT item_id
    FROM query_table(ranked_reviews)
    GROUP BY item_id, snapshot, position >> 6
    HAVING count(*) > bit_count(bit_or(1::UBIGINT << (position & 63)::UBIGINT))
)

SELECT
    item_id,
    position,
    count(*) AS copies
FROM query_table(ranked_reviews)
WHERE positions_given AND item_id IN (SELECT suspects.item_id FROM _rfair_suspects AS suspects)
GROUP BY item_id, snapshot, position
HAVING count(*) > 1;
