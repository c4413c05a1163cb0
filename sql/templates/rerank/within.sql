-- The disparities that a new order leaves within the values of any column of the items, under one correction.
WITH _rfair_every_column AS (
    {% for column, table in tests.items() %}
        SELECT
            * REPLACE ([test, {{ loop.index }}] AS test),
            {{ column | literal }} AS item_column,
            exposure_lift - 1 AS effect
        FROM {{ table }}
        WHERE group_by IN {{ groupings | literal }}
        {{ 'UNION ALL' if not loop.last }}
    {% endfor %}
)

SELECT * FROM _rfair_judged(
    '_rfair_every_column', {{ cut_lists | literal }}, {{ alpha }}, {{ min_effect }}, {{ min_reviews }}
)
WHERE verdict LIKE '%-exposed'
ORDER BY abs(ln(greatest(exposure_lift, 1e-9))) DESC, item_column ASC, slice ASC, group_name ASC
