-- SQL for a row's faults in the keys of order_by: bit n - 1 is set if key n is empty, and bit
-- 15 + n if it is NaN. A sort carries this far more cheaply than the keys.
{% import 'fragments.jinja' as fragments %}
{% set one_key -%}
    format(
        $$ | CASE
            WHEN {0} IS NULL OR ({2} AND typeof({0}) = 'VARCHAR' AND {0}::VARCHAR = '') THEN 1::UINTEGER << {1}
            WHEN typeof({0}) IN ('DOUBLE', 'FLOAT') AND isnan(try_cast({0} AS DOUBLE)) THEN 65536::UINTEGER << {1}
            ELSE 0::UINTEGER
        END$$,
        each['key'], least(number, 15) - 1, each['direction'] ILIKE '%desc%'
    )
{%- endset %}
CREATE OR REPLACE MACRO _rfair_key_faults_sql(order_by) AS
concat('(0::UINTEGER', {{ fragments.joined('_rfair_order_terms(order_by)', one_key) }}, ')'); -- noqa: PRS
