-- One metric for `rfair_sql.fairranktune`, which has numbered the groups from 0.
WITH _rfair_shown AS NOT MATERIALIZED (
    SELECT
        *,
        {% for optional in ('candidate_id', 'utility', 'clicks') if optional not in columns %}
        NULL::DOUBLE AS {{ optional }},
        {% endfor %}
        0 AS scope,
        TRUE AS is_shown,
        rfair_exposure(position) AS exposure
    FROM {{ rows }}
)

{% if metric == 'NDKL' %}
SELECT ndkl FROM _rfair_flat_ndkl('_rfair_shown', NULL::MAP (VARCHAR, DOUBLE), 'mean')
{% elif metric == 'IAA' %}
SELECT iaa FROM _rfair_flat_iaa('_rfair_shown')
{% else %}
, _rfair_pool AS ( -- noqa: LT04
    SELECT
        0 AS scope,
        1 AS rankings,
        unnest(range({{ members | length }})) AS group_name,
        unnest({{ members | literal }}) AS members
),

_rfair_by_group AS MATERIALIZED (
    SELECT
        scope,
        group_name,
        {{ metric | literal }} AS metric,
        {{ metric }} AS value
    {% if metric == 'ARP' %}
    FROM _rfair_pool
    LEFT JOIN _rfair_flat_arp('_rfair_shown', 'sum') USING (scope, group_name)
    {% else %}
    FROM _rfair_flat_sums('_rfair_shown', '_rfair_pool', {{ p | literal }}, {{ decay | literal }})
    {% endif %}
)

SELECT
    (SELECT list(value ORDER BY group_name) FROM _rfair_by_group) AS by_group,
    (SELECT map(list(combo), list(value)) FROM _rfair_flat_combos('_rfair_by_group')) AS combos
{% endif %}
