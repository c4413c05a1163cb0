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
{% macro percentile(ordered, whole) -%}
    (rank() OVER {{ ordered }} - 1 + count(*) OVER {{ ordered }}) / (2 * count(*) OVER {{ whole }})
{%- endmacro %}
CREATE OR REPLACE MACRO _rfair_strata(covariate_rows, covariates) AS TABLE
WITH _rfair_spelt AS MATERIALIZED (
    SELECT
        * EXCLUDE (snapshot) REPLACE (dense_rank() OVER (ORDER BY item_id) AS item_id),
        dense_rank() OVER (ORDER BY item_id, snapshot) AS list,
        {% for n in [1, 2] %}
            CASE
                WHEN {{ is_label(n) }} THEN {{ fragments.label('given_' ~ n) }}
            END AS label_{{ n }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM query_table(covariate_rows)
),

_rfair_label_bins AS MATERIALIZED (
    SELECT
        spelling,
        dense_rank() OVER (ORDER BY _rfair_folded(spelling)) AS bin
    FROM (
        SELECT label_1 AS spelling FROM _rfair_spelt
        UNION
        SELECT label_2 AS spelling FROM _rfair_spelt
    )
),

_rfair_binned AS (
    SELECT
        spelt.* EXCLUDE (given_1, given_2, label_1, label_2),
        least(100, greatest(2, floor((count(*) OVER one_family / 10) ** (1 / covariates))))::BIGINT AS bins,
        {% for n in [1, 2] %}
            CASE WHEN NOT {{ is_label(n) }} THEN {{ percentile('by_given_' ~ n, 'one_family') }} END
                AS among_all_{{ n }},
            CASE WHEN NOT {{ is_label(n) }} THEN {{ percentile('in_list_' ~ n, 'one_list') }} END
                AS among_list_{{ n }},
            CASE
                WHEN {{ is_label(n) }} THEN labels_{{ n }}.bin
                WHEN given_{{ n }} IS NULL THEN -1
                ELSE
                    (rank() OVER by_given_{{ n }} - 1 - count(*) OVER one_family + count(given_{{ n }}) OVER one_family)
                    * bins // count(given_{{ n }}) OVER one_family
            END AS bin_{{ n }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM _rfair_spelt AS spelt
    LEFT JOIN _rfair_label_bins AS labels_1 ON spelt.label_1 = labels_1.spelling
    LEFT JOIN _rfair_label_bins AS labels_2 ON spelt.label_2 = labels_2.spelling
    WINDOW
        one_family AS (PARTITION BY family),
        one_list AS (PARTITION BY family, list),
        by_given_1 AS (PARTITION BY family ORDER BY given_1 ASC NULLS FIRST),
        by_given_2 AS (PARTITION BY family ORDER BY given_2 ASC NULLS FIRST),
        in_list_1 AS (PARTITION BY family, list ORDER BY given_1 ASC NULLS FIRST),
        in_list_2 AS (PARTITION BY family, list ORDER BY given_2 ASC NULLS FIRST)
)

SELECT
    * EXCLUDE (bins, bin_1, bin_2),
    bin_1 * 4294967296 + bin_2 AS stratum
FROM _rfair_binned;
