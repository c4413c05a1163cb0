-- The reviews as `explain` takes them, with those of like covariates in one stratum.
-- Numbers and times fall into quantile bins, in which equal values stay together, and NULL has its own.
-- Any other value is a label, whose spellings share a bin. The bins of two covariates are crossed.
-- A number also has its percentile `among_all` reviews, and `among_list`. Ties share their mean, and NULL is lowest.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
{% set ordered = '^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL|DATE|TIME|INTERVAL)[^\\[]*$' %}
{% macro is_label(n) -%}
    NOT regexp_matches(typeof(given_{{ n }}), '{{ ordered }}')
{%- endmacro %}
{% macro label(n) -%}
    CASE WHEN {{ is_label(n) }} THEN {{ fragments.label('given_' ~ n) }} END
{%- endmacro %}
{% macro number(n) -%}
    CASE WHEN NOT {{ is_label(n) }} THEN given_{{ n }} END
{%- endmacro %}
{% macro join_of_bins(n) -%}
    LEFT JOIN _rfair_bins_{{ n }} AS bins_{{ n }}
        ON reviews.family = bins_{{ n }}.family AND bins_{{ n }}.label IS NOT DISTINCT FROM {{ label(n) }}
        AND bins_{{ n }}.number IS NOT DISTINCT FROM {{ number(n) }}
{%- endmacro %}
CREATE OR REPLACE MACRO _rfair_strata(covariate_rows, covariates) AS TABLE
WITH
{% for n in [1, 2] %}
    _rfair_values_{{ n }} AS (
        SELECT
            family,
            {{ label(n) }} AS label,
            {{ number(n) }} AS number,
            count(*) AS k
        FROM query_table(covariate_rows)
        GROUP BY ALL
    ),

    _rfair_bins_{{ n }} AS MATERIALIZED (
        SELECT
            family,
            label,
            number,
            sum(k) OVER by_number - k AS below,
            sum(k) OVER one_family AS reviews,
            sum(CASE WHEN number IS NOT NULL THEN k END) OVER one_family AS numbers,
            CASE WHEN label IS NULL THEN (below + k / 2) / reviews END AS among_all,
            CASE
                WHEN label IS NOT NULL
                    THEN dense_rank() OVER (ORDER BY CASE WHEN label IS NOT NULL THEN _rfair_folded(label) END)
                WHEN number IS NULL THEN -1
                ELSE
                    (below - reviews + numbers)
                    * least(100, greatest(2, floor((reviews / 10) ** (1 / covariates))))::BIGINT // numbers
            END::BIGINT AS bin
        FROM _rfair_values_{{ n }}
        WINDOW
            one_family AS (PARTITION BY family),
            by_number AS (PARTITION BY family ORDER BY number ASC NULLS FIRST)
    ),

{% endfor %}
-- The narrowest type, as each of these takes room in every row.
_rfair_by_one AS NOT MATERIALIZED (
    SELECT
        reviews.* EXCLUDE (given_1, given_2),
        bins_1.among_all AS among_all_1,
        NULL::TINYINT AS among_list_1,
        NULL::TINYINT AS among_all_2,
        NULL::TINYINT AS among_list_2,
        bins_1.bin::INTEGER AS stratum
    FROM query_table(covariate_rows) AS reviews
    {{ join_of_bins(1) }}
),

_rfair_by_two AS NOT MATERIALIZED (
    SELECT
        reviews.* EXCLUDE (given_1, given_2),
        {% for n in [1, 2] %}
            bins_{{ n }}.among_all AS among_all_{{ n }},
            CASE
                WHEN NOT {{ is_label(n) }}
                    THEN (rank() OVER by_{{ n }} - 1 + count(*) OVER by_{{ n }}) / (2 * count(*) OVER one_list)
            END AS among_list_{{ n }},
        {% endfor %}
        bins_1.bin * 4294967296 + bins_2.bin AS stratum
    FROM query_table(covariate_rows) AS reviews
    {{ join_of_bins(1) }}
    {{ join_of_bins(2) }}
    WINDOW
        one_list AS (PARTITION BY reviews.family, reviews.list),
        by_1 AS (PARTITION BY reviews.family, reviews.list ORDER BY reviews.given_1 ASC NULLS FIRST),
        by_2 AS (PARTITION BY reviews.family, reviews.list ORDER BY reviews.given_2 ASC NULLS FIRST)
)

SELECT * FROM query_table(CASE WHEN covariates = 1 THEN '_rfair_by_one' ELSE '_rfair_by_two' END);
