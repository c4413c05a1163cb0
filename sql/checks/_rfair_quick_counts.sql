-- The rows of _rfair_quality_counts, without the costly search for repeated reviews.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_quick_counts(labelled_reviews) AS TABLE
SELECT * FROM _rfair_quality_counts(labelled_reviews, NULL);
