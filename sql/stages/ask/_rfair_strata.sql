-- The reviews as `explain` takes them, with those of like covariates in one stratum.
-- Numbers and times fall into quantile bins, in which equal values stay together. Any other value,
-- and NULL, is a bin of its own. The bins of two covariates are crossed.
-- Stage: overall
{% set ordered = '^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL|DATE|TIME|INTERVAL)[^\\[]*$' %}
CREATE OR REPLACE MACRO _rfair_strata(covariate_rows, covariates) AS TABLE
WITH _rfair_binned AS (
    SELECT
        * EXCLUDE (given_1, given_2),
        least(100, greatest(2, floor((count(*) OVER one_family / 10) ** (1 / covariates))))::BIGINT AS bins,
        {% for given in ['given_1', 'given_2'] %}
            CASE
                WHEN {{ given }} IS NULL THEN -1
                WHEN regexp_matches(typeof({{ given }}), '{{ ordered }}')
                    THEN (rank() OVER by_{{ given }} - 1) * bins // count({{ given }}) OVER one_family
                ELSE rank() OVER by_{{ given }}
            END AS bin_{{ loop.index }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM query_table(covariate_rows)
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
