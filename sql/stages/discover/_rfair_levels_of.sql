-- The levels of one attribute: its quartiles if it is a number or a time with many values, and else its commonest
-- values. Each has its `label`, how it `reads`, the SQL `condition` for it, and either the `fingerprints` of its
-- spellings or its `high` end.
{% import 'fragments.jinja' as fragments %}
{% import 'stages/discover/subgroups.jinja' as subgroups %}
CREATE OR REPLACE MACRO _rfair_levels_of(reviews, attribute, title, sql) AS TABLE
WITH _rfair_values AS MATERIALIZED (
    SELECT
        value,
        {{ subgroups.on_a_scale('value') }} AS number,
        count(*) AS frequency
    FROM query(format('SELECT attribute_{} AS value FROM {}', attribute, reviews))
    GROUP BY value
),

_rfair_kind AS MATERIALIZED (
    SELECT
        count(number) > {{ subgroups.most_exact_numbers }} AS is_cut,
        count(*) > count(value) AS has_nulls
    FROM _rfair_values
),

_rfair_quartiles AS (
    SELECT
        max(value) AS value,
        max(number) AS number
    FROM (
        SELECT
            *,
            4 * (sum(frequency) OVER (ORDER BY number) - frequency) // sum(frequency) OVER () AS quartile
        FROM _rfair_values
        WHERE number IS NOT NULL AND (SELECT kind.is_cut FROM _rfair_kind AS kind)
    )
    GROUP BY quartile
),

_rfair_commonest AS (
    SELECT * FROM _rfair_values
    WHERE number IS NULL OR NOT (SELECT kind.is_cut FROM _rfair_kind AS kind)
    -- Folding is slow, and a rarer spelling could hardly matter.
    ORDER BY frequency DESC, value::VARCHAR ASC LIMIT 2000
),

_rfair_spelt_values AS (
    SELECT
        *,
        {{ fragments.label('value') }} AS label,
        CASE
            WHEN typeof(value) SIMILAR TO 'BOOLEAN|.*INT(EGER)?' THEN value::VARCHAR
            ELSE chr(39) || replace(value::VARCHAR, chr(39), repeat(chr(39), 2)) || chr(39)
        END AS constant,
        sql || CASE WHEN number IS NULL AND typeof(value) NOT IN ('VARCHAR', 'BOOLEAN') THEN '::VARCHAR' ELSE '' END
            AS operand
    FROM (
        SELECT * FROM _rfair_quartiles
        UNION ALL BY NAME
        SELECT * FROM _rfair_commonest
    )
),

_rfair_ranges AS (
    SELECT
        row_number() OVER rising AS place,
        CASE WHEN lead(number) OVER rising IS NOT NULL THEN number END AS high,
        concat_ws(
            ' AND ', sql || ' > ' || lag(constant) OVER rising,
            CASE WHEN high IS NOT NULL THEN sql || ' <= ' || constant END
        ) AS condition,
        CASE
            WHEN high IS NULL THEN title || ' > ' || lag(label) OVER rising
            ELSE concat(lag(label) OVER rising || ' < ', title, ' <= ', label)
        END AS reads
    FROM _rfair_spelt_values
    WHERE frequency IS NULL
    WINDOW rising AS (ORDER BY number)
),

_rfair_named_values AS (
    SELECT
        _rfair_folded(label) AS folded,
        CASE
            WHEN folded = 'unknown' THEN folded ELSE first(label ORDER BY frequency DESC, strlen(label) ASC, label ASC)
        END AS name,
        4 + row_number() OVER (ORDER BY sum(frequency) DESC, folded ASC) AS place,
        list({{ fragments.fingerprint('value') }}) AS fingerprints,
        CASE count(constant)
            WHEN 1 THEN min(operand) || ' = ' || min(constant)
            ELSE min(operand) || ' IN (' || string_agg(constant, ', ' ORDER BY constant) || ')'
        END AS is_one_of,
        CASE
            WHEN count(constant) = count(*) THEN is_one_of
            ELSE concat('(', sql, ' IS NULL', ' OR ' || is_one_of, ')')
        END AS condition
    FROM _rfair_spelt_values
    WHERE frequency > 0
    GROUP BY folded
    QUALIFY place <= 4 + {{ subgroups.most_values }}
)

SELECT
    attribute AS attribute_number,
    (32 * attribute + place)::INTEGER AS level,
    title AS attribute_name,
    name AS label,
    coalesce(reads, title || ' = ' || name) AS reads,
    condition,
    kind.has_nulls,
    fingerprints,
    high
FROM (
    SELECT * FROM _rfair_ranges
    UNION ALL BY NAME
    SELECT * FROM _rfair_named_values
)
CROSS JOIN _rfair_kind AS kind;
