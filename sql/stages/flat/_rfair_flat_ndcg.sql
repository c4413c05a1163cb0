-- nDCG of each topic that has something relevant: its samples' mean gain, over that of the pool in
-- its best order.
--
-- shown:  topic  utility  exposure
--         1      1        1.0
--         1      2        0.5
--
-- pools:  topic  utility
--         1      1
--         1      2
--
-- topics:  topic  samples
--          1      1
--
-- FROM _rfair_flat_ndcg('shown', 'pools', 'topics', '1 / position', NULL);
--
--   topic  metric  value
--   1      nDCG    0.8
CREATE OR REPLACE MACRO _rfair_flat_ndcg(shown, pools, topics, attention, top_k) AS TABLE
WITH _rfair_best_order AS MATERIALIZED (
    SELECT
        topic,
        utility,
        row_number() OVER (PARTITION BY topic ORDER BY utility DESC) AS position
    FROM query_table(pools)
    WHERE utility > 0
),

_rfair_best_curve AS (
    SELECT * FROM _rfair_attention('_rfair_best_order', attention, top_k, 'attention', 'top_k')
),

_rfair_best_gains AS (
    SELECT
        topic,
        sum(utility * exposure) AS best_gain
    FROM _rfair_best_order
    INNER JOIN _rfair_best_curve USING (position)
    GROUP BY topic
),

_rfair_gains AS (
    SELECT
        topic,
        sum(utility * exposure) AS gain
    FROM query_table(shown)
    GROUP BY topic
)

SELECT
    topic,
    'nDCG' AS metric,
    coalesce(gain, 0) / samples / nullif(best_gain, 0) AS value
FROM _rfair_best_gains
INNER JOIN query_table(topics) USING (topic)
LEFT JOIN _rfair_gains USING (topic);
