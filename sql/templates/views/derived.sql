-- Items or reviewers as the reviews show them, in order of first appearance. `own` maps names to the
-- columns of the reviews that describe them. A file behind a view can change, so each read checks.
SELECT
    _rfair_id AS {{ role[:-1] }}_id,
    {% if 'review_count' not in own | map('lower') %}
        count(*) AS review_count,
    {% endif %}
    {% for name in own %}
        {% set column = 'reviews.' ~ name | identifier %}
        CASE
            WHEN min({{ column }}) != max({{ column }})
                THEN error(concat(
                    'The column ', {{ own[name] | literal }}, ' is not an item''s: the reviews of ', _rfair_id, ' have both ',
                    min({{ column }}), ' and ', max({{ column }}), '. Pass items (--items), with one row for each item.'
                ))
            ELSE min({{ column }})
        END AS {{ name | identifier }},
    {% endfor %}
    min(source_row) AS source_row
FROM (
    SELECT
        {{ key }} AS _rfair_id,
        {% for name, column in own.items() %}
            {{ column | identifier }} AS {{ name | identifier }},
        {% endfor %}
        source_row
    FROM {{ reviews }} AS reviews -- noqa: AL05
) AS reviews
WHERE _rfair_id IS NOT NULL
GROUP BY _rfair_id
