-- The names that an option picks (one, a list, or NULL for all), spelt as in `offered`.
-- An unknown name is kept: raising here would stop DuckDB from skipping the metrics not chosen.
--
-- SELECT _rfair_flat_choices(['arp', 'exp'], ['EXP', 'AWRF', 'ARP']) AS chosen;
--
--   chosen
--   [ARP, EXP]
CREATE OR REPLACE MACRO _rfair_flat_choices(picked, offered) AS
list_transform(
    CASE
        WHEN picked IS NULL THEN offered
        WHEN picked::VARCHAR = '[]' THEN ['']
        WHEN typeof(picked) LIKE '%[]' THEN try_cast(picked AS VARCHAR[])
        ELSE [picked::VARCHAR]
    END,
    lambda pick: coalesce(
        offered[list_position(list_transform(offered, lambda offer: lower(offer)), lower(pick))],
        pick,
        'NULL'
    )
);
