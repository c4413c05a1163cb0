-- The rows of `strata` with their terms z_1, z_2, …, centred within lists.
{% import 'stages/ask/terms.jinja' as terms %}
CREATE OR REPLACE MACRO _rfair_centred_terms(strata, list_terms) AS TABLE
SELECT
    reviews.*,
    {% for number in terms.numbers %}
        {{ terms.term(number) }} - means.mean_{{ number }} AS z_{{ number }}{{ ',' if not loop.last }}
    {% endfor %}
FROM query_table(strata) AS reviews
LEFT JOIN query_table(list_terms) AS means USING (family, list);
