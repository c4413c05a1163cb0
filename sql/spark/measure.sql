-- What a task does with its lists. Each review arrives with its author's row, if there is one.
{% if has_reviewers %}
CREATE TABLE rfair_reviewers AS
SELECT DISTINCT _rfair_author.* FROM rfair_reviews
WHERE _rfair_author IS NOT NULL;
{% endif %}

CREATE VIEW _rfair_joined AS SELECT * FROM query({{ joined | literal }});

CREATE TABLE _rfair_placed AS SELECT * FROM query({{ placed | literal }});

{% for group in groups %}
-- A grouping with too many groups is not measured: the driver refuses it, with the full count.
CREATE VIEW _rfair_ranked_{{ loop.index }} AS
SELECT
    {{ group.name | literal }} AS group_by,
    reviews.group_{{ loop.index }} AS group_name,
    reviews.*
FROM _rfair_placed AS reviews
WHERE (
    SELECT count(DISTINCT group_{{ loop.index }}) > {{ settings.max_groups | literal }} FROM _rfair_placed
) IS NOT TRUE;
{% endfor %}

CREATE TABLE _rfair_cells AS
{% for group in groups %}
SELECT * FROM _rfair_item_rows(
    '_rfair_ranked_{{ loop.index }}', {{ settings.attention | literal }}, {{ settings.top_k | literal }},
    {{ wre_macro | literal }}
){{ ' UNION ALL' if not loop.last }}
{% endfor %}
