-- The column's name, if order_by is a lone ascending key that may hold the positions that a site showed.
-- It has position or rank as a word.
--
-- SELECT _rfair_recorded_key('reviewRank') AS one, _rfair_recorded_key('ranking') AS other;
--
--   one         other
--   reviewRank  NULL
{% set lone = '(?i)^\\s*(?:"?reviews"?\\.)?(?:"([^"]+)"|([\\w ]+?))(?:\\s+asc)?(?:\\s+nulls\\s+(?:first|last))?\\s*$' %}
{% set word = '(?i:(^|[^a-z])(position|rank)([^a-z]|$))|[a-z](Position|Rank)([^a-z]|$)' %}
CREATE OR REPLACE MACRO _rfair_recorded_key(order_by) AS
list_filter(
    [regexp_extract(order_by::VARCHAR, '{{ lone }}', 1) || regexp_extract(order_by::VARCHAR, '{{ lone }}', 2)],
    lambda name: regexp_matches(name, '{{ word }}') AND NOT regexp_matches(name, '(?i)\sdesc(\s|$)')
)[1];
