-- SQL for what tells the systems in TREC runs apart, or NULL if there is only one. Tools give every
-- run the same name by default, so two files that hold the same ranking are two systems too.
WITH _rfair_rankings AS (
    SELECT DISTINCT
        filename,
        name,
        query_id,
        sample
    FROM rfair_reviews
)

SELECT
    CASE
        WHEN count(DISTINCT row(name, query_id, sample)) = count(*)
            THEN CASE WHEN min(name) != max(name) THEN 'reviews.name' END
        WHEN count(DISTINCT row(filename, name)) = count(DISTINCT filename) THEN 'reviews.filename'
        ELSE 'concat(reviews.filename, '' '', reviews.name)'
    END AS sql
FROM _rfair_rankings
