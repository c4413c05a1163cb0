-- One row, sound = true, unless an option picks a name that is not on offer.
CREATE OR REPLACE MACRO _rfair_flat_require_known(option_name, picked, offered) AS TABLE
SELECT CASE
    WHEN count(*) = 0 THEN TRUE
    ELSE error(concat(
        option_name, ' cannot be ''', min(pick), '''. Choose from: ',
        list_aggregate(offered, 'string_agg', ', '), '.'
    ))
END AS sound
FROM unnest(_rfair_flat_choices(picked, offered)) AS picks (pick)
WHERE NOT list_contains(offered, pick);
