-- What is stored of the sorted rows. They are checked under their item's id, which errors name.
WITH _rfair_decoded AS (
    SELECT
        sorted.* REPLACE (items.item_id AS item_id),
        items.item
    FROM ({{ sorted }}) AS sorted
    LEFT JOIN {{ items }} AS items ON sorted.item_id = items.item
)

SELECT
    * EXCLUDE (item_id{% for name in constants %}, {{ name }}{% endfor %})
    REPLACE (position::{{ position_type }} AS position),
    {{ bucket }} AS bucket
FROM _rfair_valid_rows('_rfair_decoded', has_snapshots := {{ has_snapshots | literal }})
