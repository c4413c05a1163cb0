-- The mean over a topic's samples, and then over a scope's topics: scope, metric, group_name, value.
-- A NULL stands for an infinite value, and so makes the mean NULL. What does not count has no row.
CREATE OR REPLACE MACRO _rfair_flat_mean(measured, topics) AS TABLE
WITH _rfair_topic_means AS (
    SELECT
        topic,
        metric,
        group_name,
        CASE WHEN count(value) = count(*) THEN avg(value) END AS value
    FROM query_table(measured)
    GROUP BY topic, metric, group_name
)

SELECT
    scope,
    metric,
    group_name,
    CASE WHEN count(value) = count(*) THEN avg(value) END AS value
FROM _rfair_topic_means
INNER JOIN query_table(topics) USING (topic)
GROUP BY scope, metric, group_name;
