-- The labels of each grouping as they are written: group_by, spelling, reviews.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_spelling_sums(labelled_reviews, groupings) AS TABLE
WITH _rfair_label_combinations AS (
    SELECT
        COLUMNS('^group_\d+$'),
        count(*) AS reviews
    FROM query_table(labelled_reviews)
    GROUP BY ALL
),

_rfair_spellings AS (
    SELECT
        reviews,
        unnest(groupings) AS group_by,
        unnest(list_value(*COLUMNS('^group_\d+$'))) AS spelling
    FROM _rfair_label_combinations
)

SELECT
    group_by,
    spelling,
    sum(reviews)::DOUBLE AS reviews
FROM _rfair_spellings
GROUP BY group_by, spelling;
