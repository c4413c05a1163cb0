-- SQL for when a review was written, from which the tests learn whether lists are in order of time.
-- It is the order's first key if that is a time, and else the source's rfair_time or date.
{% import 'input/time.jinja' as time %}
CREATE OR REPLACE MACRO _rfair_time_sql(order_by) AS
concat(
    CASE WHEN order_by IS NULL THEN 'CASE WHEN false THEN NULL' ELSE concat(
        $$CASE WHEN typeof(_rfair_order_1) SIMILAR TO '{{ time.types }}' THEN $$, _rfair_key_time_sql(NULL, 'DATE')
    ) END,
    ' ELSE coalesce(', _rfair_key_time_sql(order_by, NULL) || ', ',
    $$CASE WHEN typeof(rfair_time) = 'DOUBLE' THEN try_cast(rfair_time AS DOUBLE) $$,
    $$ELSE {{ time.seconds('"date"') }} END$$,
    ') END'
);
