-- A row for each bar of each list's histogram: its `label`, the `number` that this stands for, and its `total`.
-- A list of numbers counts the values 1, 2, …; an object is keyed by value; and a pair is a value and its count.
{% import 'fragments.jinja' as fragments %}
{% set numerals = ['one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine', 'ten'] %}
WITH _rfair_texts AS (
    SELECT
        * REPLACE ({{ fragments.count_in('review_count') }} AS review_count),
        CASE
            WHEN typeof(histogram) = 'VARCHAR' THEN nullif(trim(histogram::VARCHAR), '')
            ELSE to_json(histogram)::VARCHAR
        END AS text,
        -- As Python prints a dict.
        regexp_replace(replace(text, chr(39), '"'), '([{,]\s*)([\d.]+)\s*:', '\1"\2":', 'g') AS requoted,
        CASE
            WHEN text IS NULL OR (json_valid(text) AND regexp_matches(text, '^([[{]|null)')) THEN text
            WHEN json_valid(requoted) AND regexp_matches(text, '^[[{]') THEN requoted
            ELSE error(concat(
                'The histogram of item ', item_id, ' is ', text[:60], ', and neither a list nor an object. ',
                'For five columns, write stars=[one, two, three, four, five].'
            ))
        END::JSON AS parsed
    FROM ({{ lists }})
    WHERE histogram IS NOT NULL
),

_rfair_bars AS (
    SELECT
        lists.*,
        bar.key,
        bar.value,
        json_type(lists.parsed) = 'ARRAY' AS is_in_list,
        is_in_list AND bar.type NOT IN ('ARRAY', 'OBJECT') AS is_by_place,
        CASE WHEN bar.type = 'OBJECT' THEN json_keys(bar.value) END AS fields,
        list_filter(fields, lambda name: regexp_matches(name, '(?i)count|total|^(n|num.*|amount|freq.*)$')) AS counting,
        list_filter(fields, lambda name: NOT list_contains(counting, name)) AS others,
        coalesce(
            list_filter(others, lambda name: regexp_matches(name, '(?i)star|rating|score'))[1], others[1]
        ) AS value_field,
        coalesce(counting[1], list_filter(fields, lambda name: name != value_field)[1]) AS count_field
    FROM _rfair_texts AS lists, json_each(lists.parsed) AS bar
    WHERE bar.key IS NOT NULL
),

_rfair_labelled_bars AS (
    SELECT
        item_id,
        rfair_snapshot,
        review_count,
        is_by_place,
        CASE
            WHEN NOT is_in_list THEN key
            WHEN is_by_place THEN (key::INTEGER + 1)::VARCHAR
            ELSE json_extract_string(value, coalesce('/' || value_field, '/0'))
        END AS label,
        json_extract_string(value, CASE
            WHEN fields IS NOT NULL THEN '/' || count_field WHEN json_type(value) = 'ARRAY' THEN '/1' ELSE '$'
        END) AS written
    FROM _rfair_bars
)

SELECT
    * EXCLUDE (written),
    coalesce(
        try_cast(regexp_extract(label, '^\D*?(-?\d+(?:\.\d+)?)\D*$', 1) AS DOUBLE),
        list_position({{ numerals | literal }}, regexp_replace(lower(label), '[^a-z]|stars?|count', '', 'g'))
    ) AS number,
    CASE
        WHEN coalesce(trim(written), '') = '' THEN 0
        ELSE coalesce({{ fragments.count_in("rtrim(written, '% ')") }}, error(concat(
            'The histogram of item ', item_id, ' counts "', written[:60], '" for ', label, ', which is no number.'
        )))
    END AS total
FROM _rfair_labelled_bars
