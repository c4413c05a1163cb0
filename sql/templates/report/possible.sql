-- The table of `explain`, within what can be: the regression knows no bounds, but a group gets no less
-- than none of the attention, and no more than all of it.
{% import 'fragments.jinja' as fragments %}
SELECT
    told.* REPLACE (
        {% for part in ['unexplained', 'unexplained_low', 'unexplained_high'] %}
            CASE
                WHEN told.{{ part }} IS NOT NULL THEN least(greatest(told.{{ part }}, -1), lifted.wt / lifted.we - 1)
            END AS {{ part }}{{ ',' if not loop.last }}
        {% endfor %}
    )
FROM {{ explanation }} AS told
INNER JOIN {{ lifts }} AS lifted
    ON {{ fragments.same('told', 'lifted', ['group_by', 'query', 'group_name'] + (['slice'] if is_sliced else [])) }}
ORDER BY told.rowid
