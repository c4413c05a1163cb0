-- Each option that is given, with those of the `chosen` metrics that use it, those that do not,
-- and all that would: name, users, others, meant_for.
{% import 'stages/flat/metrics.jinja' as metrics %}
CREATE OR REPLACE MACRO _rfair_flat_uses(chosen, {{ parameters(metrics.using) }}) AS TABLE
WITH _rfair_given AS (
    {% for name, users in metrics.using.items() %}
        SELECT
            '{{ name }}' AS name,
            {{ users }} AS meant_for
        WHERE {% if name in ('p', 'decay', 'stop') %}try_cast({{ name }} AS DOUBLE){% else %}{{ name }}{% endif %}
            IS DISTINCT FROM {{ parameters([name]).partition(' := ')[2] }}
        {{ 'UNION ALL' if not loop.last }}
    {% endfor %}
)

SELECT
    name,
    list_filter(chosen, lambda each: list_contains(meant_for, each)) AS users,
    list_filter(chosen, lambda each: NOT list_contains(meant_for, each)) AS others,
    meant_for
FROM _rfair_given;
