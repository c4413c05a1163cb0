-- The keys of order_by that are text, yet mostly look like numbers or dates: name, example, fix.
-- Those that sort as their values do, such as 2024-03 from strftime, pass.
{% set month = '(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?'
    ~ '|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?)\\.?' %}
{% set looks = [
    '[-+−$€£]?\\s*[.,]?\\d[\\d.,\\x27 ]*(e[-+]?\\d+)?\\s*[kmb]?[%€+]?',
    '\\[\\s*-?\\d.*',
    '(.* )?\\d{1,4}[-/.]\\d{1,2}[-/.]\\d{1,4}([ t,].*)?',
    '\\d{1,4}[-/]\\d\\d?|\\d\\d?[-/]\\d{4}',
    '\\d\\d?:\\d\\d(\\D.*)?',
    month,
    '[qh]\\d\\W+\\d{4}',
    '(.* )?(\\d\\d?\\w*[-/ ])?' ~ month ~ '[-/ ,]+\\d.*',
    '(.* )?\\d\\d?\\.? (de )?[^\\d ]+ (de )?\\d{4}(\\D.*)?',
    '\\d{4} ?[年년].*',
    '.+( ago| fa| geleden| sedan| temu| önce| назад|前| 전)',
    '(hace|há|il y a|vor) .+',
] %}
{# One number among words, as in `Helpful (12)`, and not at the end of a name such as `r12`. #}
{% set worded = '(\\D*[^\\w-])?\\d[\\d.,]*\\D*' %}
{% set sorts_as_text = '9+(\\.9+)?|(9999([-/]99){1,2})?[ T]?(99(:99){1,2}(\\.9+)?Z?)?' %}
{% set plain_number = '[^\\d.,-]*(\\d+|\\d{1,3}(,\\d{3})+)(\\.\\d\\d?)?([^\\w.,][^\\d.,]*)?' %}
{% set date_formats = [
    '%m/%d/%Y', '%d/%m/%Y', '%d.%m.%Y', '%m/%d/%Y %H:%M', '%d/%m/%Y %H:%M', '%b %d, %Y', '%B %d, %Y', '%d %b %Y',
    '%d %B %Y', '%B %Y',
] %}
CREATE OR REPLACE MACRO _rfair_text_orders(ordered, order_by, role) AS TABLE
WITH _rfair_sampled AS (
    SELECT
        * EXCLUDE (sample),
        trim(unnest(sample)) AS value
    FROM query(_rfair_text_keys_sql(ordered, order_by, role))
),

_rfair_seen AS (
    SELECT
        *,
        regexp_full_match(value, '(?i){{ looks | join("|") }}') AS is_numeric,
        regexp_full_match(value, '{{ worded }}') AS is_worded,
        regexp_replace(value, '\d', '9', 'g') AS shape,
        regexp_replace(lower(value), '[\d.,]+|s\b', '', 'g') AS words,
        regexp_extract(value, '\d[\d.,]*') AS digits
    FROM _rfair_sampled
    WHERE value IS NOT NULL
),

_rfair_text_keys AS (
    SELECT
        name,
        avg(is_numeric::INT) >= 0.5 AS has_numbers,
        bool_and(is_even) AND count(DISTINCT shape) FILTER (WHERE is_numeric) = 1
        AND bool_and(
            NOT is_numeric OR regexp_full_match(shape, '9+|99(:99){1,2}')
            OR (NOT is_column AND regexp_full_match(shape, '{{ sorts_as_text }}'))
        )
        -- A column of digits has reason to be text only if it holds codes or times of day.
        AND bool_or(NOT is_column OR NOT is_numeric OR regexp_matches(value, '^0\d|^\d{19}|:')) AS sorts_rightly,
        avg(is_worded::INT) >= 0.5 AND count(DISTINCT words) FILTER (WHERE is_worded) <= 30
        AND NOT regexp_matches(name, '(?i)(name|title|label|address|sku|id)\W*$') AS has_worded_figures,
        count(DISTINCT length(digits)) FILTER (WHERE is_worded) > 1
        OR count(DISTINCT words) FILTER (WHERE regexp_full_match(value, '\d+ \D+|\D+ (19|20)\d\d')) > 1 AS is_uneven
    FROM _rfair_seen
    GROUP BY name
),

_rfair_misleading AS (
    SELECT
        name,
        value,
        words,
        is_numeric,
        is_numeric OR is_worded AS is_read,
        CASE WHEN bool_or(has_gaps OR NOT is_read) OVER (PARTITION BY name) THEN 'try_' END AS caution
    FROM _rfair_seen
    INNER JOIN _rfair_text_keys USING (name)
    WHERE CASE WHEN has_numbers THEN NOT sorts_rightly ELSE has_worded_figures AND is_uneven END
),

-- A fix is offered only if it reads the whole sample, and no rival format does.
_rfair_readable AS (
    SELECT
        name,
        min(value) AS example,
        min(caution) AS caution,
        CASE
            {% for type in ['DOUBLE', 'TIMESTAMP', 'DOUBLE[]'] %}
                WHEN bool_and(try_cast(value AS {{ type }}) IS NOT NULL AND NOT regexp_matches(value, '^\d\d?[-/]'))
                    THEN '{{ type }}'
            {% endfor %}
        END AS castable_to,
        list_distinct([
            {% for format in date_formats %}
                CASE
                    WHEN bool_and(coalesce(year(try_strptime(value, '{{ format }}')), 0) > 1000) THEN '{{ format }}'
                END,
            {% endfor %}
            NULL
        ]) AS formats,
        count(DISTINCT words) = 1 AND bool_and(regexp_full_match(value, '{{ plain_number }}'))
        AND NOT bool_or(is_numeric AND contains(value, ' ')) AS holds_one_number
    FROM _rfair_misleading
    WHERE is_read
    GROUP BY name
)

SELECT
    regexp_replace(name, '(?s)^\(\s*(.*?)\s*\)$', '\1') AS name,
    example,
    coalesce('Order by ' || CASE
        WHEN castable_to IS NOT NULL THEN concat(caution, 'cast(', name, ' AS ', castable_to, ')')
        WHEN len(formats) = 1 THEN concat(caution, 'strptime(', name, ', ''', formats[1], ''')')
        WHEN holds_one_number
            THEN concat(caution, 'cast(regexp_extract(replace(', name, ', '','', ''''), ''[0-9.]+'') AS DOUBLE)')
    END, 'Convert it to a number or a date') AS fix
FROM _rfair_readable;
