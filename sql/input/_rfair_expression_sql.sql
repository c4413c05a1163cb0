-- An option's text as an expression. Plain words are a column's name, keywords and spaces too.
--
-- SELECT _rfair_expression_sql('Traveler type') AS words, _rfair_expression_sql('votes + 1') AS other;
--
--   words            other
--   "Traveler type"  (votes + 1)
{% set up_to_a_slash = "((?:''[^'']*''|\"[^\"]*\"|//|/\\*.*?\\*/|[^/])*)/" %}
CREATE OR REPLACE MACRO _rfair_expression_sql(expression) AS
CASE
    WHEN
        regexp_full_match(trim(expression::VARCHAR), '[[:alpha:][:^ascii:]_][\w[:^ascii:] ]*')
        AND NOT regexp_matches(
            trim(expression::VARCHAR),
            '^(true|false|null|current_date)$|^(not|case|interval) | (isnull|notnull)$'
            || '| (and|or|is|in|not|like|ilike|glob|between|collate) ',
            'i'
        )
        THEN '"' || trim(expression::VARCHAR) || '"'
    -- A line comment would swallow the bracket.
    ELSE '(' || CASE
        -- Each / gets a factor before it. The one that is added at the end is cut off again.
        WHEN current_setting('integer_division')
            THEN regexp_replace(expression::VARCHAR || ' /', '{{ up_to_a_slash }}', '\1*1::DOUBLE/', 'g')[:-13]
        ELSE expression::VARCHAR
    END || CASE WHEN contains(expression::VARCHAR, '--') THEN chr(10) ELSE '' END || ')'
END;
