-- SQL for the first key of an order as a number that rises with time, or NULL if a key of this type and
-- name is no time. Many dumps count seconds since 1970, which are far more than any hours of play.
{% import 'input/time.jinja' as time %}
CREATE OR REPLACE MACRO _rfair_key_time_sql(order_by, key_type) AS
CASE
    WHEN key_type SIMILAR TO '{{ time.types }}' THEN $${{ time.seconds('_rfair_order_1') }}$$
    WHEN regexp_matches(_rfair_order_terms(order_by)[1]['key'], '(?i)time|date|created|posted|_at\b')
        THEN 'CASE WHEN try_cast(_rfair_order_1 AS DOUBLE) > 1e7 THEN try_cast(_rfair_order_1 AS DOUBLE) END'
END;
