-- A query for the reviews with their keys, and stand-ins for the columns that they may lack:
--   _rfair_item                 the list's id
--   _rfair_written_id           the review's own id as it is written
--   _rfair_review               the same, or NULL if a spreadsheet destroyed it
--   _rfair_signature            the reviewer's id as it is written
--   _rfair_reviewer             the same, or NULL if it stands for nobody, as Anonymous does
--   _rfair_is_adopted           whether no option names that column, and its name is not reviewer_id
-- With `adopts`, columns that have a usual name stand in for the options that are NULL.
-- Rows that have a tie_first are a ranking already, whose repeats were settled when it was made.
{% import 'input/names.jinja' as names %}
{% set is_placeholder -%}
    CASE WHEN regexp_matches(typeof(_rfair_signature), '^(VARCHAR$|ENUM)')
        AND strlen(_rfair_signature::VARCHAR) <= {{ names.placeholders | map('length') | max + 2 }}
    THEN lower(trim(_rfair_signature::VARCHAR)) IN ({{ names.placeholders | map('literal') | join(', ') }})
    ELSE false END
{%- endset %}
{% set is_lost -%}
    CASE WHEN typeof(_rfair_written_id) = 'VARCHAR' AND strlen(_rfair_written_id::VARCHAR) <= 12
    THEN regexp_full_match(_rfair_written_id::VARCHAR, '{{ names.lost_id }}') ELSE false END
{%- endset %}
{# In a recommender's output, user_id names the list, and wrote nothing. #}
{% macro reviewer_column(unless=none) -%}
    format($${{ names.first_of('{}', unless=unless) }}$$, replace(to_json(list_filter(
        {{ REVIEWER_COLUMNS | literal }}, lambda name: name = 'reviewer_id' OR name != lower(trim(item_id::VARCHAR, '" '))
    ))::VARCHAR, '"', ''''))
{%- endmacro %}
CREATE OR REPLACE MACRO _rfair_identified_sql(
    reviews_sql, item_id, reviewer_id, review_id, stand_ins, adopts, is_adopted
) AS
concat(
    $$SELECT *, CASE WHEN {{ is_placeholder }} THEN NULL ELSE _rfair_signature END AS _rfair_reviewer,
        CASE WHEN {{ is_lost }} THEN NULL ELSE _rfair_written_id END AS _rfair_review,
        typeof(_rfair_adopted) != 'BOOLEAN' AS _rfair_is_adopted
    FROM (SELECT *, $$, _rfair_expression_sql(item_id), ' AS _rfair_item, ',
    coalesce(
        _rfair_expression_sql(reviewer_id),
        CASE WHEN adopts THEN {{ reviewer_column() }} ELSE '_rfair_none' END
    ), ' AS _rfair_signature, ',
    CASE
        WHEN adopts AND reviewer_id IS NULL THEN {{ reviewer_column(unless='reviewer_id') }}
        WHEN is_adopted THEN '1'
        ELSE '_rfair_none'
    END, ' AS _rfair_adopted, ',
    coalesce(
        _rfair_expression_sql(review_id),
        CASE WHEN adopts THEN $${{ names.first_of(['review_id'], unless='tie_first') }}$$ ELSE '_rfair_none' END
    ), ' AS _rfair_written_id', stand_ins,
    ' FROM (SELECT *, NULL::BOOLEAN AS _rfair_none FROM ', reviews_sql, ') AS reviews)'
);
