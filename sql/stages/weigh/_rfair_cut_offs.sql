-- The depth of the lifts, as one row of top_k and top_items. Each is text that its option takes, or NULL
-- where it cannot apply. Raises if it leaves readers nothing to see.
-- With totals, it also counts the items that are left out for lack of them.
-- Stage: overall, inlined
{% import 'fragments.jinja' as fragments %}
{% macro as_text(option) -%}
    coalesce(try_cast(try_cast({{ option }} AS DOUBLE) AS BIGINT)::VARCHAR, 'all')
{%- endmacro %}
{% macro in_view(noun, first, option) -%}
    {{ fragments.unless(
        first ~ ' > try_cast(' ~ option ~ ' AS DOUBLE) AND try_cast(' ~ option ~ ' AS DOUBLE) >= 1',
        "concat('The first " ~ noun ~ " is at position ', " ~ first ~ "::BIGINT, ', and " ~ option ~ " is ', " ~ option
        ~ ", ', so readers see none. Check the positions, or set " ~ option ~ " to a larger number or to ''all''.')"
    ) }}
{%- endmacro %}
{% import 'stages/totals/totals.jinja' as totals %}
CREATE OR REPLACE MACRO _rfair_cut_offs(positions, query_rows, queries, top_k, top_items, coverage, has_totals) AS TABLE
WITH _rfair_firsts AS (
    SELECT
        bool_or(held.is_observed) AS is_observed,
        min(CASE WHEN NOT held.is_observed THEN held.position END) AS first_review,
        (SELECT min(results.position) FROM query_table(query_rows) AS results) AS first_item
    FROM query_table(positions) AS held
),

_rfair_depths AS (
    SELECT
        CASE WHEN is_observed IS NOT TRUE THEN {{ as_text('top_k') }} END AS top_k,
        CASE WHEN queries IS NOT NULL THEN {{ as_text('top_items') }} END AS top_items
    FROM _rfair_firsts
    WHERE
        {{ in_view('review', 'first_review', 'top_k') }}
        AND {{ in_view('item', 'first_item', 'top_items') }}
),

_rfair_covered_depths AS (
    SELECT
        depths.*,
        covered.items_without_totals
    FROM _rfair_depths AS depths
    CROSS JOIN {{ totals.stage('coverage') }} AS covered
)

SELECT * FROM {{ totals.either("'_rfair_covered_depths'", "'_rfair_depths'") }};
