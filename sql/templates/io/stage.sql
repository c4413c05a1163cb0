{#
Appends a file's rows to a table, less the blank ones. Text loses its stray spaces, has its accents
composed, and becomes NULL where it is missing. Ids are missing only when they are empty.
#}
INSERT INTO {{ table }} BY NAME
WITH _rfair_cells AS (
    SELECT
        {% for cell in cells %}
        {{ cell.sql }} AS cell_{{ loop.index }},
        {% endfor %}
        {{ filename or "NULL" }} AS file_label
    FROM {{ scan }}
),

_rfair_tidied AS (
    SELECT
        {% for cell in cells %}
        {% set text = 'cell_' ~ loop.index %}
        {% if not cell.is_tidy %}
        {# trim() walks through the whole text, so it runs only where it has work to do. The outer
        CASE hides the rest from the search for common subexpressions, which takes quadratic time. #}
        CASE WHEN {{ text }} IS NOT NULL THEN nfc_normalize(CASE
            WHEN {{ text }} < '!' OR suffix({{ text }}, ' ') OR suffix({{ text }}, chr(9))
                OR contains({{ text }}, chr(160))
                THEN trim(replace({{ text }}, chr(160), ' '), ' ' || chr(9))
            ELSE {{ text }}
        END) END AS
        {% endif %}
        {{ text }},
        {% endfor %}
        file_label
    FROM _rfair_cells
)

SELECT
    {% if filename %}
    file_label AS filename,
    {% endif %}
    {% for cell in cells %}
    {% set text = 'cell_' ~ loop.index %}
    {% if not cell.is_tidy %}
    CASE
        WHEN strlen({{ text }}) > 4 THEN {{ text }}
        WHEN NOT contains({{ ([""] if cell.field.is_key else missing) | literal }}, {{ text }})
            THEN {{ text }}
    END
    {% else %}
    {{ text }}
    {% endif %}
    AS {{ cell.field.sql }}{{ "," if not loop.last }}
    {% endfor %}
FROM _rfair_tidied
WHERE CASE
    {% for cell in cells %}
    WHEN cell_{{ loop.index }} {{ "IS NOT NULL" if cell.is_tidy else "!= ''" }} THEN TRUE
    {% endfor %}
    ELSE FALSE
END
