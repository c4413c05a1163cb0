-- Adds p_adjusted and verdict to rows that have reviews, p_value, `effect`, which is 0 at parity, and `test`.
-- Rows with one `test` are mirror images, and count once, with their larger p-value.
-- Holm's correction spans all rows but those with too few reviews: each p-value times the number of
-- tests not yet passed, and never below an earlier one. Lists that are cut can show a gap, but clear nobody.
{% import 'stages/test/verdict.jinja' as judging %}
CREATE OR REPLACE MACRO _rfair_judged(
    tested, cut_lists, alpha, min_effect, min_reviews, above := 'over-exposed', below := 'under-exposed'
) AS TABLE
WITH {{ judging.holm('query_table(tested)', 'reviews >= min_reviews') }}

SELECT
    * EXCLUDE (effect),
    {{ judging.verdict('above', 'below') }} AS verdict
FROM _rfair_adjusted
WHERE {{ judging.thresholds_are_valid }};
