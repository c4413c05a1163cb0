-- How many lists have each length: length, lists.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_length_sums(lengths) AS TABLE
SELECT
    length,
    count(*)::DOUBLE AS lists
FROM query_table(lengths)
GROUP BY length;
