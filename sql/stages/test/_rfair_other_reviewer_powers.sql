-- The rows of _rfair_reviewer_power_sums for the groupings that are not among `reviewer_groupings`.
-- Only Python runs this, a grouping at a time, and it skips those.
-- Stage: by reviewer
CREATE OR REPLACE MACRO _rfair_other_reviewer_powers(reviewer_terms, lifts, reviewer_groupings) AS TABLE
SELECT * FROM _rfair_reviewer_power_sums(reviewer_terms, lifts);
