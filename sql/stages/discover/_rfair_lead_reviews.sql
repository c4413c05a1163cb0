-- Some of `coded_reviews` as _rfair_grouped_reviews would give them, if each lead were a grouping.
CREATE OR REPLACE MACRO _rfair_lead_reviews(reviews, leads) AS TABLE
SELECT
    coded.*,
    chosen.lead::VARCHAR AS group_by,
    list_has_all(coded.own_levels, chosen.subgroup)::VARCHAR AS group_name
FROM query_table(reviews) AS coded
CROSS JOIN query_table(leads) AS chosen;
