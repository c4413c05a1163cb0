-- Stands in for `units`. The few reviews that it needs are chosen before each gets a row for each lead.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_lead_units(
    coded_reviews, leads, positions, tied, traffic, attention, top_k, cuts_observed, cells, repeats
) AS TABLE
WITH _rfair_repeated_codes AS MATERIALIZED (
    SELECT * FROM query_table(coded_reviews)
    SEMI JOIN query_table(repeats) USING (item_id, reviewer)
    WHERE reviewer IN (SELECT repeated.reviewer FROM query_table(repeats) AS repeated)
),

_rfair_repeated_leads AS (
    SELECT * FROM _rfair_lead_reviews('_rfair_repeated_codes', leads)
)

SELECT * FROM _rfair_units(
    '_rfair_repeated_leads', positions, tied, traffic, attention, top_k, cuts_observed, cells, repeats
);
