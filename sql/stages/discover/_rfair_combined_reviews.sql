-- What the search needs of each review, so that its levels are looked up once: its combination and its attention x.
-- `list` numbers the rows of `numbered_lists`, as a faster key.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_combined_reviews(
    coded_reviews, numbered_lists, repeats, positions, tied, traffic, attention, top_k, cuts_observed
) AS TABLE
SELECT
    lists.list,
    reviews.reviewer,
    reviews.exposure AS x,
    reviews.combination,
    again.reviewer IS NOT NULL AS is_repeat,
    COLUMNS('^level_\d+$')::SMALLINT
FROM _rfair_exposed_ranking(coded_reviews, positions, tied, traffic, attention, top_k, cuts_observed) AS reviews
LEFT JOIN query_table(numbered_lists) AS lists USING (item_id, snapshot)
LEFT JOIN query_table(repeats) AS again ON reviews.item_id = again.item_id AND reviews.reviewer = again.reviewer;
