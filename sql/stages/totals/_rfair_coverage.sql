-- One row on how far pages and totals cover each other. Raises if they do not meet, or if the totals are shares.
-- Past a share of ratings without text, no bound on how those differ can be trusted: the totals are `unreadable`.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_coverage(total_lists, total_rows) AS TABLE
WITH _rfair_covered AS (
    SELECT
        count(DISTINCT item_key) AS items_with_totals,
        count(DISTINCT item_id) FILTER (ratings IS NULL) AS items_without_totals,
        sum(held) FILTER (ratings > 0)::BIGINT AS held,
        sum(greatest(held, written)) FILTER (ratings > 0) AS written,
        avg(1 - with_text) AS textless,
        min(own_key) AS example,
        {% for whole in [1, 100] %}
            bool_and(abs(ratings / {{ whole }} - 1) <= 0.03 + 1e-9) AS sum_to_{{ whole }},
        {% endfor %}
        bool_or(abs(written - ratings) > 0.5 OR held > 2 * ratings) AS counts_differ
    FROM query_table(total_lists)
)

SELECT
    items_with_totals,
    items_without_totals,
    held,
    written,
    textless,
    textless > 0.6 AS is_unreadable
FROM _rfair_covered
WHERE CASE
    WHEN items_with_totals = 0
        THEN error(concat(
            'No list has totals. The reviews have keys such as "', example, '", and the totals such as "',
            (SELECT min(published.item_key) FROM query_table(total_rows) AS published),
            '". Check item_id, snapshot and review_count in both.'
        ))
    WHEN (sum_to_1 OR sum_to_100) AND counts_differ
        THEN error(format(
            'The totals of every item add up to about {0}, so they are shares, and hide how many ratings there are. '
            || 'Multiply each by that number, as in: share * rating_count / {0}. '
            || 'In a histogram: list_transform(shares, lambda share: share * rating_count / {0}).',
            CASE WHEN sum_to_1 THEN 1 ELSE 100 END
        ))
    ELSE TRUE
END;
