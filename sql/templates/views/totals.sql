-- A table of totals as it is stored: item_id, rfair_snapshot if they differ by it, the `kinds`, total and review_count.
-- Without a count of written reviews, the totals are that.
{% import 'fragments.jinja' as fragments %}
WITH _rfair_keyed_totals AS (
    SELECT
        *,
        {{ fragments.key_text(key) }} AS _rfair_key,
        {{ fragments.key_text(snapshot or 'NULL') }} AS _rfair_snapshot,
        {{ fragments.count_in(own_count or 'NULL') }} AS _rfair_count
    FROM {{ rows }} AS reviews -- noqa: AL05
)

SELECT
    published._rfair_key AS item_id,
    {% if snapshot %}published._rfair_snapshot AS rfair_snapshot,{% endif %}
    {% for name in kinds %}published.{{ name | identifier }},{% endfor %}
    published.total,
    {% if own_count %}
        published._rfair_count
    {% elif counts %}
        (
            SELECT max({{ fragments.count_in('lists.review_count') }})
            FROM ({{ counts }}) AS lists
            WHERE
                lists.item_id = published._rfair_key
                AND lists.rfair_snapshot = coalesce(published._rfair_snapshot, lists.rfair_snapshot)
        )
    {% else %}
        floor(sum(published.total) OVER (PARTITION BY published._rfair_key, published._rfair_snapshot) + 0.5)
    {% endif %}
        AS review_count
FROM _rfair_keyed_totals AS published
ORDER BY published.source_row
