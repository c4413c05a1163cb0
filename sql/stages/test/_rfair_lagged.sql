-- How alike the rows of a list are that lie 0, 1, 2, … rows apart: estimate, lag, and the sums dd and gg.
-- `series` has a row per estimate and review: item_id, snapshot, position, tie_first, review_time,
-- d, which is centred within its list, and g. Only lists in which g varies count, as no other adds to a variance.
-- A tie has no order, so it gives the mean over all of its orders.
-- `rising` and `falling` count the lists in which time does that anywhere.
{% set lags, reach = 32, 2048 %}
CREATE OR REPLACE MACRO _rfair_lagged(series) AS TABLE
WITH _rfair_places AS (
    SELECT
        estimate,
        item_id,
        snapshot,
        coalesce(tie_first, position) AS place,
        count(*) AS k,
        avg(d) AS d,
        avg(g) AS g,
        var_pop(d) AS d_variance,
        var_pop(g) AS g_variance,
        min(review_time) AS earliest,
        max(review_time) AS latest
    FROM query_table(series)
    WHERE coalesce(tie_first, position) <= {{ reach }}
    GROUP BY ALL
),

_rfair_sequences AS (
    SELECT
        estimate,
        sum(k * g) / sum(k) AS mean_g,
        flatten(list(repeat([d], k) ORDER BY place)) AS ds,
        flatten(list(repeat([g], k) ORDER BY place)) AS gs,
        list([k, d_variance, g_variance]) FILTER (k > 1) AS ties,
        list(earliest ORDER BY place) FILTER (earliest IS NOT NULL) AS times,
        coalesce(bool_or(earliest < latest), FALSE) AS is_mixed
    FROM _rfair_places
    GROUP BY estimate, item_id, snapshot
    HAVING min(g) < max(g) OR max(g_variance) > 0
),

_rfair_centred AS (
    SELECT
        estimate,
        ds,
        ties,
        list_transform(gs, lambda g: g - mean_g) AS rs,
        (is_mixed OR times != list_reverse_sort(times)) IS TRUE AS rises,
        (is_mixed OR times != list_sort(times)) IS TRUE AS falls,
        times IS NOT NULL AND NOT (rises AND falls) AS may_be_timed
    FROM _rfair_sequences
)

SELECT
    estimate,
    lags.lag,
    {% for name, list, variance in [('dd', 'ds', 2), ('gg', 'rs', 3)] %}
        -- Two rows of a tie are less alike than a row and itself, by what their mean leaves out.
        sum(list_dot_product(
            list_slice({{ list }}, 1, len(ds) - lags.lag), list_slice({{ list }}, lags.lag + 1, len(ds))
        ) + coalesce(list_sum(list_transform(
            ties, lambda tie: tie[{{ variance }}] * CASE
                WHEN lags.lag = 0 THEN tie[1] ELSE -greatest(0, tie[1] - lags.lag) / (tie[1] - 1)
            END
        )), 0)) AS {{ name }},
    {% endfor %}
    count_if(rises)::DOUBLE AS rising,
    count_if(falls)::DOUBLE AS falling
FROM _rfair_centred
INNER JOIN range({{ lags + 1 }}) AS lags (lag) ON lags.lag < CASE WHEN may_be_timed THEN len(ds) ELSE 1 END
GROUP BY estimate, lags.lag;
