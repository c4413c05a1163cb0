-- One row, is_valid = true, unless `reviews` hold the TREC runs of several systems and are not sliced: then
-- it raises. slice_by decides the result's columns, so a macro cannot supply it as Python does.
CREATE OR REPLACE MACRO _rfair_require_one_system(reviews, is_sliced) AS TABLE
SELECT CASE
    WHEN min(rfair_system) != max(rfair_system) THEN error(concat(
        'The source holds several systems, such as ', min(rfair_system), ' and ', max(rfair_system),
        '. Measure each apart: slice_by := ''rfair_system''.'
    ))
    ELSE TRUE
END AS is_valid
FROM (
    -- A real column comes before this stand-in.
    SELECT
        *,
        NULL::BOOLEAN AS rfair_system
    FROM query_table(reviews)
)
WHERE NOT is_sliced AND typeof(rfair_system) != 'BOOLEAN';
