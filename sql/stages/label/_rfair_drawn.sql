-- The reviews of the sample, shuffled. Each is drawn on its own, with a `chance` that follows its worth, is at most 1,
-- and sums to `size`.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_drawn(worths, size, seed) AS TABLE
WITH _rfair_equal_worths AS (
    SELECT
        worth,
        count(*) AS reviews
    FROM query_table(worths)
    WHERE worth > 0
    GROUP BY worth
),

-- If all above some worth are certain, the others share what is left. The largest such scale caps just enough.
_rfair_scales AS (
    SELECT
        (size - sum(reviews) OVER (ORDER BY worth DESC) + reviews)
        / fsum(reviews * worth) OVER (ORDER BY worth ASC) AS scale
    FROM _rfair_equal_worths
),

_rfair_best_scale AS (
    SELECT max(scale) AS scale FROM _rfair_scales
),

_rfair_chances AS (
    SELECT
        review_key,
        CASE WHEN worth * scale > 1 - 1e-9 THEN 1 ELSE worth * scale END AS chance
    FROM query_table(worths)
    CROSS JOIN _rfair_best_scale
    WHERE
        worth > 0
        AND {{ fragments.unless('(size >= 1) IS NOT TRUE', "'size is how many reviews to draw: 1 or more.'") }}
)

SELECT
    review_key,
    chance,
    row_number() OVER (ORDER BY md5(concat('shuffle:', seed, ':', review_key))) AS sample_row,
    count(*) OVER () AS sample_size
FROM _rfair_chances
WHERE md5_number_lower(concat('draw:', seed, ':', review_key)) / 2 ** 64 <= chance;
