-- WRE's numerator and divisor without visiting pairs. A cell is one group in one list.
-- In:  list_id, cell_id, x (attention), u (utility)
-- Out: list_id, cell_id, numerator, divisor, magnitude (of the terms that were added and taken away)
--
-- For pairs of a review in the cell and one outside it, with dx and du the first less the second:
--   numerator = Σ (dx·|du| − |dx|·du) / 2      pairs inside the cell cancel, so they may stay in
--   outranked = Σ |dx·du| where the cell's review is the more useful and the less exposed
--   divisor   = Σ dx·du + 2·(numerator + 2·outranked)

{# Σ dx·du against the reviews in a window frame, each counted `times` (0 or 1), from their sums. #}
{% macro against(frame, times='1e0') -%}
    (
        x * u * sum({{ times }}) OVER {{ frame }} + sum({{ times }} * x * u) OVER {{ frame }}
        - x * sum({{ times }} * u) OVER {{ frame }} - u * sum({{ times }} * x) OVER {{ frame }}
    )
{%- endmacro %}
{# The two parts of Σ dx·du against the whole list, whose difference is that sum. #}
{% macro added(size='') -%}
    count(*) * sum(fsum({{ size }}(x * u))) OVER same_list + fsum({{ size }}(x * u)) * sum(count(*)) OVER same_list
{%- endmacro %}
{% macro taken(size='') -%}
    fsum({{ size }}(x)) * sum(fsum({{ size }}(u))) OVER same_list
    + fsum({{ size }}(u)) * sum(fsum({{ size }}(x))) OVER same_list
{%- endmacro %}
CREATE OR REPLACE MACRO _rfair_wre_running_sums(points) AS TABLE
WITH _rfair_medians AS (
    SELECT
        list_id,
        quantile_disc(x, 0.5) AS x,
        quantile_disc(u, 0.5) AS u
    FROM query_table(points)
    GROUP BY list_id
),

_rfair_centred AS MATERIALIZED (
    SELECT
        reviews.list_id,
        reviews.cell_id,
        reviews.x - medians.x AS x,
        reviews.u - medians.u AS u
    FROM query_table(points) AS reviews
    INNER JOIN _rfair_medians AS medians ON reviews.list_id = medians.list_id
),

-- Σ dx·|du| is Σ dx·du over less useful reviews, less the same over more useful ones; likewise
-- Σ |dx|·du. Their halved difference leaves only the two running sums.
_rfair_numerators AS (
    SELECT
        cell_id,
        {{ against('by_utility') }} - {{ against('by_exposure') }} AS term
    FROM _rfair_centred
    WINDOW
        by_utility AS (PARTITION BY list_id ORDER BY u ROWS UNBOUNDED PRECEDING),
        by_exposure AS (PARTITION BY list_id ORDER BY x ROWS UNBOUNDED PRECEDING)
),

-- Each review is set against its whole list, and, to be taken away, against its own cell.
_rfair_levels AS (
    SELECT
        *,
        (dense_rank() OVER (PARTITION BY scope ORDER BY u) - 1)::INTEGER AS level
    FROM (
        SELECT
            cell_id,
            x,
            u,
            unnest([list_id, -cell_id]) AS scope
        FROM _rfair_centred
    )
),

_rfair_bits AS (
    SELECT
        scope,
        unnest(range(ceil(log2(max(level) + 1))::INTEGER))::INTEGER AS bit_number
    FROM _rfair_levels
    GROUP BY scope
),

-- Two levels first differ at exactly one bit, so each pair is met once: among the reviews that
-- share the higher bits, between one that has the bit and one that lacks it.
_rfair_halves AS (
    SELECT
        levels.cell_id,
        levels.scope,
        levels.x,
        levels.u,
        levels.scope * (1::BIGINT << 32) + ((levels.level >> bits.bit_number | 1)::BIGINT << bits.bit_number) AS block,
        (1 - (levels.level >> bits.bit_number & 1))::DOUBLE AS worse
    FROM _rfair_levels AS levels
    INNER JOIN _rfair_bits AS bits ON levels.scope = bits.scope
),

_rfair_outranked AS (
    SELECT
        cell_id,
        -sign(scope) * {{ against('above', times='worse') }} AS term
    FROM _rfair_halves
    WINDOW above AS (PARTITION BY block ORDER BY x DESC ROWS UNBOUNDED PRECEDING)
    QUALIFY worse = 0
),

_rfair_cell_sums AS (
    SELECT
        list_id,
        cell_id,
        ({{ added() }}) - ({{ taken() }}) AS signed_with_list,
        {{ added('abs') }} + {{ taken('abs') }} AS absolute_with_list,
        2 * (count(*) * fsum(x * u) - fsum(x) * fsum(u)) AS signed_within
    FROM _rfair_centred
    GROUP BY list_id, cell_id
    WINDOW same_list AS (PARTITION BY list_id)
),

_rfair_inversions AS (
    SELECT
        cell_id,
        fsum(term) FILTER (WHERE in_numerator) AS numerator,
        coalesce(fsum(term) FILTER (WHERE NOT in_numerator), 0) AS outranked
    FROM (
        SELECT
            *,
            TRUE AS in_numerator
        FROM _rfair_numerators
        UNION ALL
        SELECT
            *,
            FALSE AS in_numerator
        FROM _rfair_outranked
    )
    GROUP BY cell_id
)

SELECT
    sums.list_id,
    sums.cell_id,
    inversions.numerator,
    sums.absolute_with_list AS magnitude,
    sums.signed_with_list - sums.signed_within
    + 2 * (inversions.numerator + 2 * inversions.outranked) AS divisor
FROM _rfair_cell_sums AS sums
INNER JOIN _rfair_inversions AS inversions ON sums.cell_id = inversions.cell_id;
