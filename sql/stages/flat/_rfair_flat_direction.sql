-- 1 if a higher value of a metric is better, and -1 if a lower one is.
{% from 'stages/flat/metrics.jinja' import rising %}
CREATE OR REPLACE MACRO _rfair_flat_direction(metric, combo) AS
CASE WHEN list_contains({{ rising }}, coalesce(combo, metric)) THEN 1 ELSE -1 END;
