-- An attention model, unless it names what a row holds. Any other column is simply not found.
CREATE OR REPLACE MACRO _rfair_flat_attention(model) AS
CASE
    -- A subquery or a function may have such a name of its own.
    WHEN model::VARCHAR ILIKE '%select%' THEN model
    WHEN regexp_matches(model::VARCHAR, '(?i)\b(utility|clicks|score|candidate_id|group_name)\b\s*([^\s(]|$)')
        THEN error(concat(
            'attention may read only position, which ', model, ' does not keep to. For a reader who stops ',
            'at a relevant candidate, measure EEL with stop.'
        ))
    ELSE model
END;
