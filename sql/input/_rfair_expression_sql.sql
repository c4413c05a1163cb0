-- An option's text as an expression. Plain words are a column's name, keywords and spaces too.
--
-- SELECT _rfair_expression_sql('Traveler type') AS words, _rfair_expression_sql('votes + 1') AS other;
--
--   words            other
--   "Traveler type"  (votes + 1)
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
    ELSE '(' || expression || CASE WHEN contains(expression::VARCHAR, '--') THEN chr(10) ELSE '' END || ')'
END;
