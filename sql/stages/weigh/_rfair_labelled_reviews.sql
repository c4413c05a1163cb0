-- The ranked reviews with group_1, group_2, …. A macro ranks and labels in one pass. Python joins
-- the labels here, so that all that takes `ranked_reviews` serves every grouping.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_labelled_reviews(ranked_reviews) AS TABLE
SELECT * FROM query_table(ranked_reviews);
