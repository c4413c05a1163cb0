-- Sums over each query's lists, whose items get the attention v: vt and t. further_0 to further_3
-- sum the powers of v over the lists that items have beyond their first.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_attention_sums(lists, query_rows) AS TABLE
SELECT
    reviewed.slice,
    reviewed.reading,
    results.query,
    fsum(results.weight * reviewed.t) AS vt,
    fsum(reviewed.t) AS t,
    {% for power in range(4) %}
        sum((1 - reviewed.part){{ ' * results.weight' * power }}) AS further_{{ power }}{{ ',' if not loop.last }}
    {% endfor %}
FROM query_table(lists) AS reviewed
INNER JOIN query_table(query_rows) AS results ON reviewed.item_key = results.item_key
GROUP BY reviewed.slice, reviewed.reading, results.query;
