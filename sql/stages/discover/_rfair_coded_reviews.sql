-- The ranked reviews with level_1, level_2, …, which is 0 for a rare value, and with their `combination`.
-- Stage: by item, inlined
{% import 'fragments.jinja' as fragments %}
{% import 'stages/discover/subgroups.jinja' as subgroups %}
{% set level -%}
    format(
        $$, coalesce(named_{0}.level, 32 * {0} + 1 + CASE WHEN cut_{0}.is_cut THEN
            {% for edge in [1, 2, 3] %}
                ({{ subgroups.on_a_scale('attribute_{0}') }} > cut_{0}.high_{{ edge }} IS TRUE)::INTEGER{{ ' +' if not loop.last }}
            {% endfor %}
        END, 0) AS level_{0}$$, number
    )
{%- endset %}
{% set joins -%}
    format(
        $$ LEFT JOIN (SELECT level, unnest(fingerprints) AS fingerprint FROM {1} WHERE attribute_number = {0}) AS named_{0}
            ON named_{0}.fingerprint = {{ fragments.fingerprint('attribute_{0}') }}
        CROSS JOIN (
            SELECT bool_or(fingerprints IS NULL) AS is_cut
                {%- for edge in [1, 2, 3] %}, max(high) FILTER (level = 32 * {0} + {{ edge }}) AS high_{{ edge }}{% endfor %}

            FROM {1} WHERE attribute_number = {0}
        ) AS cut_{0}$$, number, levels
    )
{%- endset %}
{% set every_level = fragments.joined('attributes', "'level_' || number", ', ') %}
CREATE OR REPLACE MACRO _rfair_coded_reviews(ranked_reviews, levels, attributes) AS TABLE
SELECT * FROM query(concat(
    'SELECT *, hash(', {{ every_level }}, ') AS combination, [', {{ every_level }}, '] AS own_levels', -- noqa: PRS
    ' FROM (SELECT reviews.*', {{ fragments.joined('attributes', level) }}, -- noqa: PRS
    ' FROM ', ranked_reviews, ' AS reviews', {{ fragments.joined('attributes', joins) }}, ')' -- noqa: PRS
));
