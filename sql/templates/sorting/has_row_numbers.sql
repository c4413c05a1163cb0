-- Whether source_row tells every review apart. A bit mask per 64 rows spares a large hash table.
WITH _rfair_blocks AS (
    SELECT count(*) = bit_count(bit_or(1::UBIGINT << (source_row & 63)::UBIGINT)) AS is_distinct
    FROM rfair_reviews
    GROUP BY source_row >> 6
)

SELECT bool_and(is_distinct IS TRUE) FROM _rfair_blocks
