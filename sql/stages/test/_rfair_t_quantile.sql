-- Student's quantile for a two-sided 95%, by Fisher's expansion.
{% import 'fragments.jinja' as fragments %}
{% set z = fragments.z95 %}
CREATE OR REPLACE MACRO _rfair_t_quantile(df) AS
{{ z }} + ({{ z }} ** 3 + {{ z }}) / (4 * df) + (5 * {{ z }} ** 5 + 16 * {{ z }} ** 3 + 3 * {{ z }}) / (96 * df * df);
