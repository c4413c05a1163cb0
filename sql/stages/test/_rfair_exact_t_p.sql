-- The two-sided p-value of Student's t, exact at any df: the incomplete beta function I(df / (df + t²); df / 2, 1 / 2).
-- Its continued fraction (DLMF 8.17.22) is quick on one side of the mean, so the other takes the complement.
{% macro incomplete_beta(x, rest, a, b) -%}
    exp({{ a }} * ln({{ x }}) + {{ b }} * ln({{ rest }}) + lgamma({{ a }} + {{ b }}) - lgamma({{ a }}) - lgamma({{ b }}))
    / ({{ a }}) / list_reduce(
        list_transform(range(400, 0, -1), lambda k: {{ x }} / (({{ a }} + k - 1) * ({{ a }} + k)) * CASE
            WHEN k % 2 = 0 THEN k // 2 * ({{ b }} - k // 2)
            ELSE -({{ a }} + k // 2) * ({{ a }} + {{ b }} + k // 2)
        END),
        lambda below, term: 1 + term / below, 1e0
    )
{%- endmacro %}
{% set x, rest = '(df / (df + t * t))', '(t * t / (df + t * t))' %}
CREATE OR REPLACE MACRO _rfair_exact_t_p(t, df) AS -- noqa: PRS
CASE
    WHEN t * t = 0 THEN 1
    WHEN isinf(t * t) THEN 0
    WHEN t * t > 3 * df / (df + 2) THEN {{ incomplete_beta(x, rest, 'df / 2', '5e-1') }}
    ELSE 1 - {{ incomplete_beta(rest, x, '5e-1', 'df / 2') }}
END;
