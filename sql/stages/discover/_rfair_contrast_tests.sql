-- The p-value of each contrast, by the clustered test of `compare`. Its `sign` is 1 on the side of the lead, and −1
-- on that of the rest. Each side has only the lists that hold it.
-- Stage: by estimate
{% import 'fragments.jinja' as fragments %}
{% import 'stages/test/clusters.jinja' as clusters %}
CREATE OR REPLACE MACRO _rfair_contrast_tests(
    contrasts, combinations, combined_reviews, numbered_lists, coded_reviews,
    positions, tied, traffic, attention, top_k, cuts_observed
) AS TABLE
WITH _rfair_side_members AS MATERIALIZED (
    SELECT
        contrast.estimate,
        CASE WHEN list_has_all(every.own_levels, contrast.subgroup) THEN 1 ELSE -1 END AS sign,
        every.combination
    FROM query_table(contrasts) AS contrast
    INNER JOIN query_table(combinations) AS every ON list_has_all(every.own_levels, contrast.wider)
),

-- Otherwise DuckDB would sum every combination first.
_rfair_side_reviews AS MATERIALIZED (
    SELECT
        members.estimate,
        members.sign,
        reviews.list,
        reviews.x
    FROM query_table(combined_reviews) AS reviews
    INNER JOIN _rfair_side_members AS members USING (combination)
),

_rfair_side_cells AS (
    SELECT
        estimate,
        sign,
        list,
        count(*) AS k,
        sum(x) AS o
    FROM _rfair_side_reviews
    GROUP BY ALL
),

_rfair_side_lists AS MATERIALIZED (
    SELECT
        *,
        2 * estimate + (sign > 0)::INTEGER AS side,
        nullif(fsum(k * mean) OVER one_side, 0) AS expected,
        fsum(o) OVER one_side / expected AS lift,
        expected / fsum(t) OVER one_side AS s
    FROM _rfair_side_cells
    INNER JOIN query_table(numbered_lists) USING (list)
    WINDOW one_side AS (PARTITION BY estimate, sign)
),

-- A review's terms are linear in its attention and its side, so a list's two sides can be added beforehand.
_rfair_list_factors AS MATERIALIZED (
    SELECT
        estimate,
        list,
        item,
        mean,
        count(*) AS sides,
        sum(s) AS s,
        sum(sign / expected) AS of_a,
        sum(sign * lift * s / expected) AS of_psi,
        {% for name, sign in {'lead': 1, 'rest': -1}.items() %}
        max(sign / expected) FILTER (sign = {{ sign }}) AS {{ name }}_weight,
        max(lift) FILTER (sign = {{ sign }}) AS {{ name }}_lift{{ ',' if not loop.last }}
        {% endfor %}
    FROM _rfair_side_lists
    GROUP BY estimate, list, item, mean
),

_rfair_contrast_terms AS NOT MATERIALIZED (
    SELECT
        lists.estimate,
        lists.item AS item_id,
        reviews.reviewer,
        reviews.is_repeat,
        lists.sides,
        ((members.sign IS NOT NULL)::DOUBLE - lists.s) / lists.sides AS h,
        (reviews.x - lists.mean) * lists.of_a AS a,
        (lists.mean - reviews.x) * lists.of_psi + CASE members.sign
            WHEN 1 THEN lists.lead_weight * (reviews.x - lists.lead_lift * lists.mean)
            WHEN -1 THEN lists.rest_weight * (reviews.x - lists.rest_lift * lists.mean)
            ELSE 0
        END AS psi
    FROM query_table(combined_reviews) AS reviews
    INNER JOIN _rfair_list_factors AS lists USING (list)
    LEFT JOIN _rfair_side_members AS members USING (estimate, combination)
),

_rfair_repeated_units AS MATERIALIZED (
    SELECT
        estimate,
        item_id,
        reviewer,
        sum(h * sides) / sum(sides) AS h,
        sum(a) AS a,
        sum(psi) AS psi
    FROM _rfair_contrast_terms
    WHERE is_repeat
    GROUP BY estimate, item_id, reviewer
),

_rfair_contrast_units AS NOT MATERIALIZED (
    SELECT
        *,
        1 AS times
    FROM (
        SELECT * EXCLUDE (is_repeat, sides) FROM _rfair_contrast_terms
        WHERE NOT is_repeat
        UNION ALL BY NAME
        SELECT * FROM _rfair_repeated_units
    ) AS every
),

_rfair_side_items AS (
    SELECT
        side,
        sum(mu2 * {{ fragments.ratio_or_0('k * (n - k)', 'n - 1') }}) AS spread
    FROM _rfair_side_lists
    GROUP BY side, item
),

_rfair_few_side_lists AS MATERIALIZED (
    SELECT * FROM _rfair_side_lists
    WHERE k < n AND side IN (
        SELECT parts.side FROM _rfair_side_items AS parts
        GROUP BY parts.side
        HAVING {{ clusters.is_concentrated('sum(parts.spread)', 'sum(parts.spread ** 2)') }}
    )
),

_rfair_side_series AS (
    SELECT
        lists.side AS estimate,
        item_id,
        snapshot,
        reviews.position,
        reviews.tie_first,
        reviews.review_time,
        reviews.exposure - lists.mean AS d,
        (members.sign IS NOT NULL)::DOUBLE AS g
    FROM _rfair_exposed_ranking(coded_reviews, positions, tied, traffic, attention, top_k, cuts_observed) AS reviews
    INNER JOIN _rfair_few_side_lists AS lists USING (item_id, snapshot)
    LEFT JOIN _rfair_side_members AS members USING (estimate, sign, combination)
),

_rfair_side_lags AS (
    SELECT * FROM _rfair_lagged('_rfair_side_series')
),

_rfair_contrast_bursts AS (
    SELECT
        bursts.estimate // 2 AS estimate,
        max(bursts.design_effect) AS design_effect
    FROM _rfair_design_effects('_rfair_side_lags') AS bursts
    GROUP BY ALL
),

_rfair_contrast_items AS (
    SELECT
        estimate,
        bool_or(mu2 > 0) AND bool_or(k < n) AS is_telling
    FROM _rfair_side_lists
    GROUP BY estimate, item
),

_rfair_contrast_counts AS (
    SELECT
        estimate,
        count_if(is_telling) AS telling_items
    FROM _rfair_contrast_items
    GROUP BY estimate
),

_rfair_contrast_moments AS (
    SELECT * FROM _rfair_unit_moments('_rfair_contrast_units')
    INNER JOIN _rfair_contrast_counts USING (estimate)
    LEFT JOIN _rfair_contrast_bursts USING (estimate)
),

_rfair_contrast_variances AS (
    SELECT * FROM _rfair_clustered('_rfair_contrast_moments')
),

_rfair_contrast_effects AS (
    SELECT
        estimate,
        max(lift) FILTER (sign > 0) - max(lift) FILTER (sign < 0) AS effect
    FROM _rfair_side_lists
    GROUP BY estimate
)

SELECT
    estimate,
    p_value
FROM _rfair_t_test('_rfair_contrast_effects', '_rfair_contrast_variances');
