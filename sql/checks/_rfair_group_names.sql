-- The groups that each grouping has: group_by, group_name.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_group_names(labelled_reviews, groupings) AS TABLE
WITH _rfair_label_combinations AS (
    SELECT DISTINCT COLUMNS('^group_\d+$') FROM query_table(labelled_reviews)
)

SELECT DISTINCT
    unnest(groupings) AS group_by,
    unnest(list_value(*COLUMNS(*))) AS group_name
FROM _rfair_label_combinations;
