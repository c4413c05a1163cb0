-- If no review has a row in another table, an `example` with a key of each side. `role` names that table.
{% macro keys(rows, key, alias) -%}
    query(concat(
        'SELECT ', _rfair_key_sql(_rfair_expression_sql({{ key }})), ' AS key FROM ', {{ rows }}, ' AS ', {{ alias }}
    ))
{%- endmacro %}
{% macro example(keys) -%}
    coalesce((SELECT 'keys such as "' || known.key || '"' FROM {{ keys }} AS known WHERE known.key IS NOT NULL LIMIT 1), 'no key')
{%- endmacro %}
CREATE OR REPLACE MACRO _rfair_mismatch(reviews_sql, review_key, side_sql, side_key, role) AS TABLE
WITH _rfair_own_keys AS NOT MATERIALIZED (
    SELECT * FROM {{ keys('reviews_sql', 'review_key', "'reviews'") }}
),

_rfair_side_keys AS NOT MATERIALIZED (
    SELECT * FROM {{ keys('side_sql', 'side_key', 'role') }}
),

-- The first reviews nearly always settle it, and then the others are not read.
_rfair_first_keys AS MATERIALIZED (
    SELECT * FROM _rfair_own_keys LIMIT 2048 -- noqa: AM09
),

_rfair_doubt AS MATERIALIZED (
    SELECT TRUE AS is_unmatched
    WHERE
        EXISTS (SELECT 1 FROM _rfair_first_keys)
        AND NOT EXISTS (SELECT 1 FROM _rfair_side_keys SEMI JOIN _rfair_first_keys USING (key))
),

_rfair_any_match AS (
    SELECT 1 AS found
    FROM (SELECT own.key FROM _rfair_own_keys AS own CROSS JOIN _rfair_doubt) AS own
    SEMI JOIN (SELECT side.key FROM _rfair_side_keys AS side CROSS JOIN _rfair_doubt) AS side USING (key)
)

SELECT
    concat(
        'no review has a row in the ', role, '. The reviews have ', {{ example('_rfair_own_keys') }},
        ', and the ', role, ' have ', {{ example('_rfair_side_keys') }}
    ) AS example
FROM _rfair_doubt
WHERE NOT EXISTS (SELECT 1 FROM _rfair_any_match);
