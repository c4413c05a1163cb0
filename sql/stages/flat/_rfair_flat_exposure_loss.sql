-- The disparity, relevance and loss of expected exposure, over a topic's candidates or groups.
--
-- exposures:  topic  received  deserved
--             1      1.0       0.5
--             1      0.0       0.5
--
-- FROM _rfair_flat_exposure_loss('exposures', 'Group');
--
--   topic  metric    value
--   1      GroupEED  1.0
--   1      GroupEER  0.5
--   1      GroupEEL  0.5
CREATE OR REPLACE MACRO _rfair_flat_exposure_loss(exposures, prefix) AS TABLE
SELECT
    topic,
    prefix || unnest(['EED', 'EER', 'EEL']) AS metric,
    unnest([sum(received * received), sum(received * deserved), sum(pow(received - deserved, 2))]) AS value
FROM query_table(exposures)
GROUP BY topic;
