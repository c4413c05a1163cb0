-- group_by, one text or a list, as a list of names and expressions.
--
-- SELECT unnest(_rfair_groupings(['stars', 'stars > 3 AS happy']), recursive := true);
--
--   name   expression
--   stars  "stars"
--   happy  (stars > 3)
{% set alias = '(?i)\\s+AS\\s+(?:([\\w[:^ascii:]]+)|"([^"]+)")\\s*$' %}
CREATE OR REPLACE MACRO _rfair_groupings(group_by) AS
list_transform(
    CASE
        WHEN typeof(group_by) LIKE '%[]' THEN try_cast(group_by AS VARCHAR[])
        ELSE list_filter([group_by::VARCHAR], lambda text: text IS NOT NULL)
    END,
    lambda text: {
        'name': coalesce(
            nullif(regexp_extract(text, '{{ alias }}', 1), ''),
            nullif(regexp_extract(text, '{{ alias }}', 2), ''),
            text
        ),
        'expression': _rfair_expression_sql(
            -- As a constant, 2024 would make one group, so it names a column.
            regexp_replace(regexp_replace(text, '{{ alias }}', ''), '^\s*(\d\d+)\s*$', '"\1"')
        )
    }
);
