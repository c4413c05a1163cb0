-- One row, sound = true, unless an option picks a name that is not on offer.
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_flat_require_known(option_name, picked, offered) AS TABLE
SELECT {{ fragments.unless('count(*) > 0', "concat(option_name, ' cannot be ''', min(pick), '''. Choose from: ', list_aggregate(offered, 'string_agg', ', '), '.')") }} AS sound
FROM unnest(_rfair_flat_choices(picked, offered)) AS picks (pick)
WHERE NOT list_contains(offered, pick);
