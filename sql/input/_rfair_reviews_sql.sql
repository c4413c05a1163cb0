-- A subquery that reads a macro's source. Without reviewers to join, it needs no reviewer_id: a
-- real column comes before this stand-in.
CREATE OR REPLACE MACRO _rfair_reviews_sql(source, reviewers) AS
CASE
    WHEN reviewers IS NULL THEN '(SELECT *, NULL::BOOLEAN AS reviewer_id FROM ' || _rfair_scan_sql(source) || ')'
    ELSE _rfair_scan_sql(source)
END;
