-- The variance and skewness of each group's exposure if membership were a coin's toss for each
-- reviewer, whose reviews stand at like positions, and for each list as far as lists are alike in it.
-- h is a review's membership, 1 or 0, less s. A pair is two reviews of one list, or of one reviewer.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
{% import 'stages/test/clusters.jinja' as clusters %}
CREATE OR REPLACE MACRO _rfair_cluster_randomisation_test(lifts, item_power_sums, reviewer_powers) AS TABLE
WITH _rfair_pair_sums AS (
    SELECT
        lifted.*,
        {{ clusters.squares('lifted.k', 'lifted.k') }} AS hh,
        {{ clusters.squares('lifted.kk', 'lifted.kn') }} - hh AS list_pairs_h,
        sum(lifted.kn) OVER one_family - lifted.n AS list_pairs,
        sum(items.a2) OVER one_family AS item_a2,
        sum(lifted.between_lists) OVER one_family AS list_a2,
        sum(reviewers.a2) OVER one_family AS reviewer_a2,
        sum(reviewers.a3) OVER one_family AS reviewer_a3,
        {{ clusters.squares('reviewers.own_a2', 'reviewers.a2') }}
        - {{ clusters.squares('lifted.aa', 'lifted.aa') }} AS pairs_ah,
        reviewer_a2 - sum(lifted.aa) OVER one_family AS pairs_a,
        {{ clusters.squares('reviewers.own_reviews2', 'reviewers.reviews2') }} - hh AS pairs_h,
        sum(reviewers.reviews2) OVER one_family - lifted.n AS pairs
    FROM query_table(lifts) AS lifted
    INNER JOIN query_table(item_power_sums) AS items USING (estimate)
    INNER JOIN query_table(reviewer_powers) AS reviewers USING (estimate)
    WINDOW one_family AS (PARTITION BY lifted.family)
),

_rfair_variances AS (
    SELECT
        *,
        sqrt(greatest(0, s * (1 - s) * reviewer_a2 ** 3)) AS scale,
        least(hh / n, greatest(0, {{ fragments.ratio_or_0('list_pairs_h', 'list_pairs') }})) AS shared,
        within_lists + shared * item_a2 + (hh / n - shared) * list_a2
        + greatest(0, pairs_ah, {{ fragments.ratio_or_0('pairs_a * pairs_h', 'pairs') }}) AS variance
    FROM _rfair_pair_sums
)

SELECT
    estimate,
    CASE WHEN s > 0 AND s < 1 AND variance > 1e-20 * expected * expected THEN variance ELSE 0 END AS variance,
    {{ fragments.ratio_or_0('(1 - 2 * s) * reviewer_a3', 'scale') }} AS skewness
FROM _rfair_variances;
