-- The mean attention of each list, and its mean of each term of terms.jinja.
-- Stage: overall
{% import 'stages/ask/terms.jinja' as terms %}
CREATE OR REPLACE MACRO _rfair_list_terms(strata) AS TABLE
SELECT
    family,
    list,
    {% for number in terms.numbers %}
        favg({{ terms.term(number) }}) AS mean_{{ number }},
    {% endfor %}
    favg(x) AS mean_x,
    count(*) AS list_length
FROM query_table(strata)
GROUP BY family, list;
