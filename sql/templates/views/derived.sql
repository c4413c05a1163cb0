-- Items or reviewers as the reviews show them, in order of first appearance.
CREATE VIEW rfair_{{ role }} AS
SELECT
    _rfair_id AS {{ role[:-1] }}_id,
    count(*) AS review_count,
    min(source_row) AS source_row
FROM (
    SELECT
        {{ key }} AS _rfair_id,
        source_row
    FROM rfair_reviews AS reviews -- noqa: AL05
)
WHERE _rfair_id IS NOT NULL
GROUP BY _rfair_id
