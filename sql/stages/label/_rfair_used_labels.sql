-- The sample as far as it was labelled, with each review's `guess`, and its `group_name` unless it was left blank.
-- The rows are shuffled, so the first part of them is a sample too, with smaller chances.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_used_labels(label_rows, sample_check, ranked_reviews) AS TABLE
WITH _rfair_label_spellings AS (
    SELECT
        group_by,
        spelling,
        count(*) AS reviews
    FROM query_table(label_rows)
    WHERE spelling IS NOT NULL
    GROUP BY ALL
),

_rfair_named_labels AS (
    SELECT
        * EXCLUDE (group_name),
        nullif(group_name, 'unknown') AS named,
        max(sample_row) FILTER (named IS NOT NULL) OVER (PARTITION BY group_by) AS last_row
    FROM query_table(label_rows)
    LEFT JOIN _rfair_group_names('_rfair_label_spellings') USING (group_by, spelling)
    WHERE (SELECT verified.is_valid FROM query_table(sample_check) AS verified)
),

_rfair_guesses AS (
    SELECT
        review_key,
        min({{ fragments.label('guess') }}) AS guess
    FROM query_table(ranked_reviews)
    SEMI JOIN query_table(label_rows) USING (review_key)
    GROUP BY review_key
)

SELECT
    group_by,
    review_key,
    named AS group_name,
    guess,
    chance * last_row / sample_size AS chance
FROM _rfair_named_labels
INNER JOIN _rfair_guesses USING (review_key)
WHERE CASE
    WHEN last_row IS NULL
        THEN error(concat('No review has a label in ', group_by, '. Fill in the sample from the top.'))
    ELSE sample_row <= last_row
END
QUALIFY {{ fragments.unless(
    'count(*) OVER (PARTITION BY group_by) < last_row',
    "concat('The labels reach sample_row ', last_row::BIGINT, ', and some row before it is missing. '"
    ~ " || 'Put it back. A review that cannot be judged keeps its row, with a blank label.')"
) }};
