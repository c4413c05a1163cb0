-- Stands in for `lag_sums`. The few reviews that it needs are chosen before each gets a row for each lead.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_lead_lags(
    coded_reviews, leads, positions, tied, traffic, attention, top_k, cuts_observed, cells
) AS TABLE
WITH _rfair_concentrated_cells AS (
    SELECT * FROM query_table(cells)
    WHERE is_concentrated
),

_rfair_few_codes AS MATERIALIZED (
    SELECT * FROM query_table(coded_reviews)
    SEMI JOIN _rfair_concentrated_cells USING (item_id, snapshot)
),

_rfair_few_leads AS (
    SELECT * FROM _rfair_lead_reviews('_rfair_few_codes', leads)
)

SELECT * FROM _rfair_lag_sums('_rfair_few_leads', positions, tied, traffic, attention, top_k, cuts_observed, cells);
