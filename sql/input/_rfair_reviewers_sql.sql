-- A macro's table of reviewers, as _rfair_keyed_sql gives it. With no option for its key, that is
-- adopted as the reviews' is.
{% import 'input/names.jinja' as names %}
{% set own_id = names.first_of(REVIEWER_COLUMNS | literal, otherwise='reviewer_id') %}
CREATE OR REPLACE MACRO _rfair_reviewers_sql(reviewers, key, strict := TRUE, distinct_keys := FALSE) AS
_rfair_keyed_sql(
    CASE
        WHEN key IS NOT NULL THEN _rfair_scan_sql(reviewers::VARCHAR)
        ELSE $$(SELECT *, {{ own_id }} AS _rfair_own_id FROM $$ || _rfair_scan_sql(reviewers::VARCHAR) || ')'
    END,
    coalesce(key::VARCHAR, '_rfair_own_id'), 'reviewers', strict := strict, distinct_keys := distinct_keys
);
