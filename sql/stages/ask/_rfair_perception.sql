-- The lists' means and perceived means, averaged by the attention of their items, and a test of the gap.
-- Stage: overall, inlined
{% import 'fragments.jinja' as fragments %}
{% import 'stages/totals/totals.jinja' as totals %}
CREATE OR REPLACE MACRO _rfair_perception(rated, ratings, weights, cut_offs, value_name, is_sliced) AS TABLE
WITH _rfair_list_shares AS MATERIALIZED (
    SELECT
        dense_rank() OVER (ORDER BY lists.slice, lists.query, means.reading) AS estimate,
        lists.slice,
        lists.query,
        means.*,
        CASE WHEN means.total > 0 THEN lists.weight ELSE 0 END AS w,
        {{ fragments.ratio('w', 'sum(w) OVER (PARTITION BY lists.slice, lists.query, means.reading)') }} AS share
    FROM query_table(ratings) AS means
    INNER JOIN query_table(weights) AS lists USING (item_id, snapshot)
    -- A list's weight is the same in every reading.
    WHERE lists.reading = (SELECT min(every.reading) FROM query_table(weights) AS every)
),

_rfair_rating_gaps AS MATERIALIZED (
    SELECT
        estimate,
        slice,
        query,
        reading,
        count(DISTINCT CASE WHEN share > 0 THEN item_id END) AS items,
        fsum(share * mean) AS mean,
        fsum(share * perceived) AS perceived,
        fsum(share * (perceived - mean)) AS effect
    FROM _rfair_list_shares
    GROUP BY estimate, slice, query, reading
),

_rfair_rating_terms AS NOT MATERIALIZED (
    SELECT
        lists.estimate,
        item_id,
        snapshot,
        reviews.reviewer,
        reviews.times,
        reviews.position,
        reviews.tie_first,
        reviews.review_time,
        lists.share * ({{ fragments.ratio_or_0('reviews.x', 'lists.total') }} - 1 / lists.reviews) AS a,
        reviews.y - lists.mean AS h,
        a * h - gaps.effect * lists.share / lists.reviews AS psi,
        a AS unevenness,
        h AS side
    FROM query_table(rated) AS reviews
    INNER JOIN _rfair_list_shares AS lists USING (reading, item_id, snapshot)
    INNER JOIN _rfair_rating_gaps AS gaps ON lists.estimate = gaps.estimate
),

_rfair_rating_variances AS (
    SELECT
        estimate,
        unnest([tried.variance, tried.shuffled]) AS variance,
        unnest([tried.df, 1e6]) AS df
    FROM _rfair_product_variances('_rfair_rating_terms') AS tried
),

_rfair_rating_tests AS (
    SELECT
        slice,
        value_name AS value,
        query,
        items,
        mean,
        perceived,
        effect AS gap,
        min(low) OVER readings AS gap_low,
        max(high) OVER readings AS gap_high,
        {{ totals.agreed('p_value', 'effect') }} AS p_value
    FROM _rfair_t_test('_rfair_rating_gaps', '_rfair_rating_variances')
    WINDOW readings AS (PARTITION BY slice, query)
    QUALIFY reading = 0
)

SELECT {{ fragments.columns_if({'slice': 'is_sliced'}) }}
FROM _rfair_rating_tests
CROSS JOIN query_table(cut_offs)
ORDER BY {{ fragments.by_slice }}, query;
