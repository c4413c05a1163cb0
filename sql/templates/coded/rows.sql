-- What is stored of the checked rows, whose item_id is the item's number already.
SELECT
    item_id AS item,
    position::{{ position_type }} AS position,
    * EXCLUDE (item_id, position{% for name in left_out %}, {{ name }}{% endfor %})
FROM ({{ rows }})
