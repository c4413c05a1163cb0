-- What a weighted regression on the terms needs: the `inverse` of their matrix of cross-products, as a list of rows.
-- Gauss-Jordan elimination makes it, and zeroes the row and column of a term that adds nothing to those before it.
-- `slopes` are those of attention. `terms` is the number that apply.
-- Stage: overall
{% import 'stages/ask/terms.jinja' as terms %}
CREATE OR REPLACE MACRO _rfair_regression(strata, list_terms) AS TABLE
WITH RECURSIVE _rfair_cross_products AS MATERIALIZED (
    SELECT
        family,
        [
            {% for i in terms.numbers %}
                [
                    {% for j in terms.numbers %}
                        sum(w * z_{{ [i, j] | min }} * z_{{ [i, j] | max }}){{ ',' if not loop.last }}
                    {% endfor %}
                ]{{ ',' if not loop.last }}
            {% endfor %}
        ] AS matrix,
        [{{ terms.each('sum(w * z_# * x)') }}] AS with_x,
        -- Less than this is rounding.
        greatest(1e-10 * sum(w * ({{ terms.each('z_# * z_#', ' + ') }})), 1e-20 * sum(w)) AS least_pivot,
        max(CASE
            WHEN {{ terms.has_two }} THEN {{ terms.count }}
            WHEN coalesce(among_all_1, among_all_2) IS NULL THEN 0
            ELSE 1
        END) AS terms
    FROM _rfair_centred_terms(strata, list_terms)
    GROUP BY family
),

_rfair_eliminated AS (
    SELECT
        family,
        least_pivot,
        1 AS k,
        matrix AS m
    FROM _rfair_cross_products
    UNION ALL
    SELECT
        family,
        least_pivot,
        k + 1 AS k,
        list_transform(m, lambda cells, i: list_transform(cells, lambda cell, j: CASE -- noqa: PRS
            WHEN m[k][k] <= least_pivot THEN CASE WHEN k IN (i, j) THEN 0 ELSE cell END
            WHEN i = k AND j = k THEN 1 / cell
            WHEN i = k THEN cell / m[k][k]
            WHEN j = k THEN -cell / m[k][k]
            ELSE cell - cells[k] * m[k][j] / m[k][k]
        END)) AS m
    FROM _rfair_eliminated
    WHERE k <= {{ terms.count }}
)

SELECT
    family,
    products.terms,
    done.m AS inverse,
    list_transform(done.m, lambda cells: list_dot_product(cells, products.with_x)) AS slopes
FROM _rfair_eliminated AS done
INNER JOIN _rfair_cross_products AS products USING (family)
WHERE done.k > {{ terms.count }};
