-- Appends a file's rows to a table of text: without stray spaces or blank rows, with accents
-- composed, and with NULL for what is missing. Ids are missing only when they are empty.
INSERT INTO {{ table }} BY NAME
WITH _rfair_cells AS (
    SELECT
        {% for field, cell in fields %}
        {{ cell }} AS {{ field.staged }},
        {% endfor %}
        {{ filename or "NULL" }} AS file_label
    FROM {{ scan }}
),

_rfair_trimmed AS (
    SELECT
        {% for field, _ in fields %}
        {% set cell = field.staged %}
        -- trim() walks through the whole text, so it runs only where it has work to do.
        nfc_normalize(CASE
            WHEN {{ cell }} >= '!' AND {{ cell }} < '~' AND NOT (
                suffix({{ cell }}, ' ') OR suffix({{ cell }}, chr(160)) OR suffix({{ cell }}, chr(9))
            ) THEN {{ cell }}
            ELSE trim({{ cell }}, ' ' || chr(160) || chr(9))
        END) AS {{ cell }},
        {% endfor %}
        file_label
    FROM _rfair_cells
)

SELECT
    {% if filename %}
    file_label AS filename,
    {% endif %}
    {% for field, _ in fields %}
    CASE
        {% if field.is_key %}
        WHEN {{ field.staged }} = '' THEN NULL
        {% else %}
        WHEN strlen({{ field.staged }}) <= 4 AND contains({{ missing | literal }}, {{ field.staged }})
            THEN NULL
        {% endif %}
        ELSE {{ field.staged }}
    END AS {{ field.staged }}{{ "," if not loop.last }}
    {% endfor %}
FROM _rfair_trimmed
WHERE CASE
    {% for field, _ in fields %}
    WHEN {{ field.staged }} != '' THEN true
    {% endfor %}
    ELSE false
END
