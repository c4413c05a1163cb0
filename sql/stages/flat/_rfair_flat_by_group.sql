-- The eight group metrics as rows: scope, group_name, metric, value. ARP sorts, so it is optional.
{% from 'api/flat.jinja' import group_metrics %}
CREATE OR REPLACE MACRO _rfair_flat_by_group(shown, pool, p, decay, pooling, with_arp) AS TABLE
WITH _rfair_pairs AS (
    SELECT * FROM _rfair_flat_arp(shown, pooling)
    WHERE with_arp
)

SELECT
    sums.scope,
    sums.group_name,
    unnest({{ group_metrics }}) AS metric,
    unnest([{{ group_metrics | join(', ') | lower }}]) AS value
FROM _rfair_flat_sums(shown, pool, p, decay) AS sums
LEFT JOIN _rfair_pairs AS pairs
    ON sums.scope IS NOT DISTINCT FROM pairs.scope AND sums.group_name = pairs.group_name;
