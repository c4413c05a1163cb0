-- Each lift less 1, its interval and its p-value, by prediction-powered inference (Angelopoulos et al., 2023).
-- A review's membership is predicted from its guess, and the sample's errors, over their chances, correct the sum.
-- `own_variance` would stay if every review were labelled. With k times the labels, the rest of the variance is
-- multiplied by (1 + saturation) / k − saturation.
-- Stage: by estimate
{% import 'fragments.jinja' as fragments %}
{% import 'stages/label/labels.jinja' as labels %}
CREATE OR REPLACE MACRO _rfair_powered_tests(label_readings, used_labels, weighted_ranking) AS TABLE
WITH _rfair_read_estimates AS MATERIALIZED (
    SELECT * FROM query_table(label_readings)
    WHERE reviews >= {{ labels.fewest }}
),

_rfair_sampled_surplus AS (
    SELECT
        review_key,
        query,
        sum(got - due) AS surplus
    FROM query_table(weighted_ranking)
    SEMI JOIN query_table(used_labels) USING (review_key)
    GROUP BY review_key, query
),

_rfair_known AS MATERIALIZED (
    SELECT
        asked.estimate,
        used.review_key,
        used.guess,
        used.chance,
        coalesce(
            used.group_name = asked.group_name,
            CASE WHEN asked.reading > 0 THEN (coalesce(own.surplus, 0) > 0) = (asked.reading = 1) END
        )::DOUBLE AS g
    FROM _rfair_read_estimates AS asked
    INNER JOIN query_table(used_labels) AS used USING (group_by)
    LEFT JOIN _rfair_sampled_surplus AS own
        ON used.review_key = own.review_key AND asked.query IS NOT DISTINCT FROM own.query
    WHERE g IS NOT NULL
),

_rfair_predictions AS MATERIALIZED (
    SELECT
        estimate,
        guess,
        sum(sum(g)) OVER one_estimate / sum(count(*)) OVER one_estimate AS mean_g,
        sum(g) + mean_g AS members,
        count(*) + 1 AS labelled
    FROM _rfair_known
    GROUP BY estimate, guess
    WINDOW one_estimate AS (PARTITION BY estimate)
),

-- A review's own label has no part in its prediction.
_rfair_corrections AS MATERIALIZED (
    SELECT
        estimate,
        review_key,
        chance,
        g,
        (members - g) / (labelled - 1) AS predicted,
        predicted + (g - predicted) / chance AS membership,
        avg(g) OVER one_estimate AS share,
        avg((g - predicted) ** 2) OVER one_estimate AS squared_error
    FROM _rfair_known
    INNER JOIN _rfair_predictions USING (estimate, guess)
    WINDOW one_estimate AS (PARTITION BY estimate)
),

_rfair_priors AS (
    SELECT DISTINCT
        estimate,
        query,
        share,
        squared_error
    FROM _rfair_read_estimates
    INNER JOIN _rfair_corrections USING (estimate)
),

_rfair_memberships AS NOT MATERIALIZED (
    SELECT
        asked.estimate,
        reviews.item_id,
        reviews.reviewer,
        reviews.got,
        reviews.due,
        own.g AS known,
        own.chance,
        own.g - own.predicted AS error,
        asked.squared_error,
        coalesce(own.membership, alike.members / alike.labelled, asked.share) AS g
    FROM query_table(weighted_ranking) AS reviews
    INNER JOIN _rfair_priors AS asked ON reviews.query IS NOT DISTINCT FROM asked.query
    LEFT JOIN _rfair_predictions AS alike
        ON asked.estimate = alike.estimate AND alike.guess = {{ fragments.label('reviews.guess') }}
    LEFT JOIN _rfair_corrections AS own ON asked.estimate = own.estimate AND reviews.review_key = own.review_key
),

_rfair_powered_items AS (
    SELECT
        estimate,
        fsum(got * g) AS got_g,
        fsum(due * g) AS due_g,
        fsum(due) AS all_due,
        sum((got - due) ** 2) AS aa,
        sum(squared_error * (1 - chance) * ((got - due) / chance) ** 2) AS from_drawing,
        max(known) AS highest,
        min(known) AS lowest
    FROM _rfair_memberships
    GROUP BY estimate, item_id
),

_rfair_ordered_items AS (
    SELECT
        *,
        aa > 1e-24 * sum(aa) OVER (PARTITION BY estimate) AS is_ordered
    FROM _rfair_powered_items
),

_rfair_powered_lifts AS MATERIALIZED (
    SELECT
        estimate,
        CASE WHEN fsum(due_g) > 0 THEN fsum(due_g) END AS expected,
        fsum(got_g) / expected - 1 AS effect,
        expected / fsum(all_due) AS s,
        s * (1 - s) * sum(aa) / expected ** 2 AS blind_floor,
        blind_floor + coalesce(sum(from_drawing), 0) / expected ** 2 AS blind_variance,
        least(
            count(*) FILTER (is_ordered AND highest = 1), count(*) FILTER (is_ordered AND lowest = 0)
        ) AS telling_items,
        NULL::DOUBLE AS design_effect
    FROM _rfair_ordered_items
    GROUP BY estimate
),

_rfair_powered_terms AS NOT MATERIALIZED (
    SELECT
        estimate,
        item_id,
        reviewer,
        1 AS times,
        chance,
        (got - (1 + effect) * due) * error / expected AS slip,
        (got - due) / expected AS a,
        g - s AS h,
        (got * (g - (1 + effect) * s) - (1 + effect) * due * h) / expected AS psi
    FROM _rfair_memberships
    INNER JOIN _rfair_powered_lifts USING (estimate)
),

_rfair_powered_moments AS (
    SELECT * FROM _rfair_influence_moments('_rfair_powered_terms')
    INNER JOIN _rfair_powered_lifts USING (estimate)
),

_rfair_slips AS (
    SELECT
        estimate,
        sum(slip * slip * (1 - chance) / chance ** 2) AS from_drawing,
        {{ fragments.ratio_or_0('sum(slip * slip / chance)', 'from_drawing') }} AS saturation
    FROM _rfair_powered_terms
    WHERE chance IS NOT NULL
    GROUP BY estimate
),

_rfair_powered_variances AS MATERIALIZED (
    SELECT
        estimate,
        greatest(clustered.variance, lifted.blind_variance) AS variance,
        clustered.df,
        greatest(lifted.blind_floor, clustered.variance - slips.from_drawing) AS own_variance,
        slips.saturation
    FROM _rfair_clustered('_rfair_powered_moments') AS clustered
    INNER JOIN _rfair_powered_lifts AS lifted USING (estimate)
    INNER JOIN _rfair_slips AS slips USING (estimate)
)

SELECT * FROM _rfair_t_test('_rfair_powered_lifts', '_rfair_powered_variances')
INNER JOIN _rfair_powered_variances USING (estimate);
