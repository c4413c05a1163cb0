-- Each slice's family as the `pair`, in two rows: with itself, and with its baseline's.
-- Stage: overall, inlined
CREATE OR REPLACE MACRO _rfair_family_pairs(sides) AS TABLE
SELECT DISTINCT
    own.family AS pair,
    unnest([own.family, own.baseline_family]) AS family
FROM query_table(sides) AS own
WHERE NOT own.is_baseline;
