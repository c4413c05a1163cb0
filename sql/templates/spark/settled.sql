-- What one task's lists say of all: the ids that stand for nobody, and the range of recorded positions.
SELECT DISTINCT
    CASE WHEN _rfair_reviewer IS NULL THEN _rfair_signature END AS crowd,
    _rfair_carried_record.* -- noqa: RF01
FROM ({{ reviews }})
