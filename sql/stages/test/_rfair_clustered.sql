-- The variance of a sum of ψ, clustered by item and by reviewer, with its effective degrees of
-- freedom and Student's 95% quantile. `moments` has the number of items; Σψ² and Σψ⁴ over items and
-- over reviewers; Σψ² over units; and sums of a·a, h·h and 1 over the pairs of a reviewer's units.
{% import 'fragments.jinja' as fragments %}
{% set z = fragments.z95 %}
CREATE OR REPLACE MACRO _rfair_clustered(moments) AS TABLE
SELECT
    estimate,
    greatest({{ fragments.ratio_or_0('item2 * items', 'items - 1') }}, unit2)
    + greatest(0, reviewer2 - unit2, {{ fragments.ratio_or_0('pairs_a * pairs_h', 'pairs') }}) AS variance,
    -- least() passes over NULL. A sum that is only rounding says nothing.
    greatest(2, least(
        1e6,
        nullif(items - 1, 0),
        CASE WHEN reviewer2 > 1e-12 * unit2 THEN {{ fragments.ratio('3 * reviewer2 ** 2', 'reviewer4') }} END,
        CASE WHEN item2 > 1e-12 * unit2 THEN {{ fragments.ratio('3 * item2 ** 2', 'item4') }} END
    )) AS df,
    {{ z }} + ({{ z }} ** 3 + {{ z }}) / (4 * df)
    + (5 * {{ z }} ** 5 + 16 * {{ z }} ** 3 + 3 * {{ z }}) / (96 * df * df) AS quantile
FROM query_table(moments);
