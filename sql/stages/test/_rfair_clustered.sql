-- The variance of a sum of ψ, clustered by reviewer and, if there are enough items, by item; with its
-- effective degrees of freedom. `moments` has the number of items; Σψ² and Σψ⁴
-- over items and over reviewers; Σψ² over units; and sums of a·a, h·h and 1 over the pairs of a reviewer's units.
-- Its `telling_items` are those in which the order matters and that hold a member, or a non-member if they are fewer.
-- Its `design_effect` is that of _rfair_design_effects, or NULL.
{% import 'fragments.jinja' as fragments %}
{% import 'stages/test/clusters.jinja' as clusters %}
CREATE OR REPLACE MACRO _rfair_clustered(moments) AS TABLE
WITH _rfair_variance_parts AS (
    SELECT
        *,
        telling_items >= {{ clusters.enough_items }} AS has_items,
        greatest(0, reviewer2 - unit2, {{ fragments.ratio_or_0('pairs_a * pairs_h', 'pairs') }}) AS by_reviewers
    FROM query_table(moments)
)

SELECT
    estimate,
    -- greatest() and least() pass over NULL. A sum that is only rounding says nothing.
    greatest(
        coalesce(design_effect, 1) * (unit2 + by_reviewers),
        CASE WHEN has_items THEN item2 * items / (items - 1) + by_reviewers END
    ) AS variance,
    greatest(2, least(
        1e6,
        CASE WHEN reviewer2 > 1e-12 * unit2 THEN {{ fragments.ratio('3 * reviewer2 ** 2', 'reviewer4') }} END,
        CASE WHEN has_items THEN items - 1 END,
        CASE WHEN has_items AND item2 > 1e-12 * unit2 THEN {{ fragments.ratio('3 * item2 ** 2', 'item4') }} END
    )) AS df
FROM _rfair_variance_parts;
