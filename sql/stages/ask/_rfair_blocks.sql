-- Sums over the reviews that share a group, a rank cell and a stratum. They stand in for the rows in most fits.
-- Stage: overall
{% import 'stages/ask/terms.jinja' as terms %}
CREATE OR REPLACE MACRO _rfair_blocks(rank_cells, list_terms) AS TABLE
SELECT
    family,
    own_estimate,
    rank_cell,
    stratum,
    sum(w) AS weight,
    sum(w * x) AS wx,
    {% for number in terms.numbers %}
        sum(w * z_{{ number }}) AS wz_{{ number }},
    {% endfor %}
    min(CASE WHEN w > 0 THEN x END) AS least_x,
    max(CASE WHEN w > 0 THEN x END) AS most_x
FROM _rfair_centred_terms(rank_cells, list_terms)
GROUP BY family, own_estimate, rank_cell, stratum;
