{#
An expression for the moment that a text spells, in UTC if it has an offset, or NULL. It reads
weekdays, months' names, ordinals and both clocks.
#}
{% set clock = "(?:t|,? +(?:at +)?)(\\d\\d?:\\d\\d(?::\\d\\d(?:\\.\\d+)?)?) ?([ap]m)? ?" ~
    "(?:z|utc|gmt)? ?(?:([-+])(\\d\\d):?(\\d\\d)?)?$" %}
{% set spelled = "replace(lower(" ~ text ~ "), chr(8239), ' ')" %}
{% macro clock_part(number) -%}
    regexp_extract({{ spelled }}, {{ clock | literal }}, {{ number }})
{%- endmacro %}
{# The day as three words: no clock, weekday or ordinal, and three letters of a month's name. #}
{% set day -%}
    trim(regexp_replace(regexp_replace(
        regexp_replace({{ spelled }}, {{ clock | literal }}, ''),
        '^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(\d)(?:st|nd|rd|th)\b|' ||
        '\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?',
        '\1\2', 'g'
    ), '[-/., ]+', ' ', 'g'))
{%- endset %}
(
    CASE
        WHEN regexp_matches({{ spelled }}, '^\d{4}\W\d') THEN try_strptime({{ day }}, '%Y %m %d')
        ELSE try_strptime({{ day }}, {{ formats | literal }})
    END
    + (try_strptime(
        {{ clock_part(1) }} || {{ clock_part(2) }} || '.',
        ['.', '%H:%M.', '%H:%M:%S.', '%I:%M%p.', '%I:%M:%S%p.', '%H:%M:%S.%n.', '%I:%M:%S.%n%p.']
    )::TIMESTAMP - TIMESTAMP '1900-01-01')
    - to_minutes(
        ({{ clock_part(3) }} || '1')::INTEGER
        * (60 * ('0' || {{ clock_part(4) }})::INTEGER + ('0' || {{ clock_part(5) }})::INTEGER)
    )
)
