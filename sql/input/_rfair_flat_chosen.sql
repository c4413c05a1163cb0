-- The metrics that `metric` names, in their proper spelling, or the `usual` ones if it is NULL.
{% from 'stages/flat/metrics.jinja' import every %}
CREATE OR REPLACE MACRO _rfair_flat_chosen(metric, usual) AS
CASE WHEN metric IS NULL THEN usual ELSE _rfair_flat_choices(metric, {{ every }}) END;
