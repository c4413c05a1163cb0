-- One row: whether the lists look cut (is_cut), by either of two signs.
-- Lengths pile up at a page_length, which page_items of the item_count have, as when a scraper stops.
-- Or the reviews that are `held` fall short (is_short) of those that the items have `published`.
-- Totals make up for a cut, unless they are unreadable.
-- Stage: overall
{% import 'stages/totals/totals.jinja' as totals %}
CREATE OR REPLACE MACRO _rfair_cut_lists(held_sums, complete, coverage, has_totals) AS TABLE
WITH _rfair_piles AS (
    SELECT
        *,
        sum(item_count) OVER (ORDER BY length RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) - item_count AS beside,
        length >= 3 AND item_count >= greatest(5, sum(item_count) OVER () / 5, 5 * beside) AS is_page
    FROM query_table(held_sums)
),

_rfair_signs AS (
    SELECT
        arg_max(length, (item_count, length)) FILTER (is_page) AS page_length,
        max(item_count) FILTER (is_page)::BIGINT AS page_items,
        sum(item_count)::BIGINT AS item_count,
        sum(declared) AS declared,
        sum(published) AS published,
        sum(held) AS held
    FROM _rfair_piles
),

_rfair_without_totals AS (
    SELECT
        *,
        10 * published > 11 * held AS is_short,
        (page_length IS NOT NULL OR is_short) AND declared < item_count AND complete::BOOLEAN IS NOT TRUE AS is_cut,
        FALSE AS is_unreadable
    FROM _rfair_signs
),

_rfair_with_totals AS (
    SELECT
        FALSE AS is_cut,
        is_unreadable
    FROM {{ totals.stage('coverage') }}
)

SELECT * FROM {{ totals.either("'_rfair_with_totals'", "'_rfair_without_totals'") }};
