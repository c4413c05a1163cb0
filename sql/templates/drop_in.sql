-- One metric for `rfair_sql.fairranktune`, which has numbered the groups from 0.
WITH _rfair_shown AS NOT MATERIALIZED (
    SELECT
        *,
        {% for optional in ('candidate_id', 'utility', 'clicks') if optional not in columns %}
        NULL::DOUBLE AS {{ optional }},
        {% endfor %}
        0 AS scope,
        1 AS weight,
        NULL::DOUBLE AS target_share,
        TRUE AS is_shown,
        rfair_exposure(position) AS exposure
    FROM {{ rows }}
)

{% if metric == 'NDKL' %}
SELECT ndkl FROM _rfair_flat_ndkl('_rfair_shown', 'mean')
{% elif metric == 'IAA' %}
SELECT iaa FROM _rfair_flat_iaa('_rfair_shown')
{% else %}
, _rfair_pool AS ( -- noqa: LT04
    SELECT
        0 AS scope,
        1 AS rankings,
        NULL::DOUBLE AS utility,
        unnest(range({{ members | length }})) AS group_name,
        unnest({{ members | literal }}) AS members
),

_rfair_by_group AS MATERIALIZED (
    {% if metric == 'ARP' %}
    SELECT
        scope,
        group_name,
        'ARP' AS metric,
        arp AS value
    FROM _rfair_pool
    LEFT JOIN _rfair_flat_arp('_rfair_shown', 'sum') USING (scope, group_name)
    {% else %}
    SELECT * FROM _rfair_flat_sums('_rfair_shown', '_rfair_pool', {{ p | literal }}, {{ decay | literal }})
    WHERE metric = {{ metric | literal }}
    {% endif %}
)

SELECT
    (SELECT list(value ORDER BY group_name) FROM _rfair_by_group) AS by_group,
    (SELECT map(list(combo), list(value)) FROM _rfair_flat_combos('_rfair_by_group')) AS combos
{% endif %}
