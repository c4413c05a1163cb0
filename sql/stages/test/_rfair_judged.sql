-- Adds p_adjusted and verdict to rows that have reviews, p_value, `effect`, which is 0 at parity, and `test`.
-- Rows with one `test` are mirror images, and count once, with their larger p-value.
-- Holm's correction spans all rows but those with too few reviews: each p-value times the number of
-- tests not yet passed, and never below an earlier one. Lists that are cut can show a gap, but clear nobody.
{% import 'stages/test/verdict.jinja' as judging %}
CREATE OR REPLACE MACRO _rfair_judged(
    tested, cut_lists, alpha, min_effect, min_reviews, above := 'over-exposed', below := 'under-exposed'
) AS TABLE
WITH _rfair_counted AS (
    SELECT
        *,
        p_value IS NOT NULL AND reviews >= min_reviews AS is_counted,
        max(p_value) OVER (PARTITION BY is_counted, test) AS worst,
        1 / count(*) OVER (PARTITION BY is_counted, test) AS part
    FROM query_table(tested)
),

_rfair_stepped AS (
    SELECT
        *,
        worst * sum(part) OVER (PARTITION BY is_counted ORDER BY worst DESC) AS stepped
    FROM _rfair_counted
),

_rfair_adjusted AS (
    SELECT
        * EXCLUDE (test, is_counted, worst, part, stepped),
        CASE
            WHEN is_counted THEN least(1, max(stepped) OVER (PARTITION BY is_counted ORDER BY worst))
        END AS p_adjusted
    FROM _rfair_stepped
)

SELECT
    * EXCLUDE (effect),
    {{ judging.verdict('above', 'below') }} AS verdict
FROM _rfair_adjusted
WHERE {{ judging.thresholds_are_valid }};
