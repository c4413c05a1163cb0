-- The last key of an order. A file is often sorted by group, so tied rows go by a hash of their number:
-- h·h mod p, where h = (source_row mod p)·1327217885 mod p. It is plain arithmetic, and so the same in
-- every version and engine. The low bits part two rows that have the same hash.
{% set p = 2 ** 31 - 1 %}
{% set h = '(source_row::BIGINT % ' ~ p ~ ' * 1327217885 % ' ~ p ~ ')' %}
CREATE OR REPLACE MACRO _rfair_tie_break_sql(ties) AS
CASE
    WHEN ties = 'share' THEN '({{ h }} * {{ h }} % {{ p }} << 32) + (source_row::BIGINT & 4294967295)'
    WHEN ties = 'source_row' THEN 'source_row'
    ELSE error(concat('ties is "share" or "source_row", not "', ties, '".'))
END;
