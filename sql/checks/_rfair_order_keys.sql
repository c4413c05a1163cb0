-- How many reviews lack each key of order_by, or have NaN for it:
-- key, is_placed, reviews, empty, empty_example, nan, nan_example. `is_placed` is whether the order says
-- where the empty ones stand.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_order_keys(ranked_reviews, order_by) AS TABLE
WITH _rfair_fault_counts AS (
    SELECT
        key_faults,
        count(*) AS reviews,
        min(CASE WHEN key_faults > 0 THEN item_id END) AS item_id
    FROM query_table(ranked_reviews)
    WHERE order_by IS NOT NULL
    GROUP BY key_faults
),

_rfair_key_bits AS (
    SELECT
        unnest(list_transform(_rfair_order_terms(order_by), lambda term, number: { -- noqa: LT01,PRS
            'key': regexp_replace(term['key'], '(?s)^\(?"([^"]*)"\)?$|^\(\s*(.*?)\s*\)$', '\1\2'),
            'is_placed': term['direction'] ILIKE '%nulls%',
            'flag': 1::BIGINT << (least(number, 15) - 1)
        }), recursive := TRUE)
)

SELECT
    bits.key,
    bits.is_placed,
    sum(counts.reviews)::BIGINT AS reviews,
    {% for name, shift in [('empty', 0), ('nan', 16)] %}
        {% set is_set = '(counts.key_faults & (bits.flag << ' ~ shift ~ ')) > 0' %}
        sum(CASE WHEN {{ is_set }} THEN counts.reviews ELSE 0 END)::BIGINT AS {{ name }},
        min(CASE WHEN {{ is_set }} THEN 'in item ' || counts.item_id END) AS {{ name }}_example{{ ',' if loop.first }}
    {% endfor %}
FROM _rfair_key_bits AS bits
CROSS JOIN _rfair_fault_counts AS counts
GROUP BY bits.key, bits.is_placed, bits.flag;
