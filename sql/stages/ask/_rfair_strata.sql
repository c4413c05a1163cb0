-- The reviews as `explain` takes them, with those of like covariates in one stratum.
-- Numbers and times fall into quantile bins, in which equal values stay together, and NULL has its own.
-- Any other value is a label, whose spellings share a bin. The bins of two covariates are crossed.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
{% set ordered = '^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL|DATE|TIME|INTERVAL)[^\\[]*$' %}
{% macro is_label(n) -%}
    NOT regexp_matches(typeof(given_{{ n }}), '{{ ordered }}')
{%- endmacro %}
CREATE OR REPLACE MACRO _rfair_strata(covariate_rows, covariates) AS TABLE
WITH _rfair_spelt AS MATERIALIZED (
    SELECT
        *,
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
            CASE
                WHEN {{ is_label(n) }} THEN labels_{{ n }}.bin
                WHEN given_{{ n }} IS NULL THEN -1
                ELSE (rank() OVER by_given_{{ n }} - 1) * bins // count(given_{{ n }}) OVER one_family
            END AS bin_{{ n }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM _rfair_spelt AS spelt
    LEFT JOIN _rfair_label_bins AS labels_1 ON spelt.label_1 = labels_1.spelling
    LEFT JOIN _rfair_label_bins AS labels_2 ON spelt.label_2 = labels_2.spelling
    WINDOW
        one_family AS (PARTITION BY family),
        by_given_1 AS (PARTITION BY family ORDER BY given_1 ASC NULLS LAST),
        by_given_2 AS (PARTITION BY family ORDER BY given_2 ASC NULLS LAST)
)

SELECT
    * EXCLUDE (snapshot, bins, bin_1, bin_2) REPLACE (dense_rank() OVER (ORDER BY item_id) AS item_id),
    dense_rank() OVER (ORDER BY item_id, snapshot) AS list,
    bin_1 * 4294967296 + bin_2 AS stratum
FROM _rfair_binned;
