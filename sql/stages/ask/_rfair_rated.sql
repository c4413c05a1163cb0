-- The rows of `valued` in each reading of the totals, with those that are hidden.
-- Stage: by item, inlined
{% import 'stages/totals/totals.jinja' as totals %}
CREATE OR REPLACE MACRO _rfair_rated(valued, hidden_ratings, has_totals) AS TABLE
WITH _rfair_held_values AS NOT MATERIALIZED (
    SELECT
        *,
        0 AS reading,
        1 AS times
    FROM query_table(valued)
),

_rfair_read_lists AS (
    SELECT DISTINCT
        reading,
        item_id,
        snapshot
    FROM {{ totals.stage('hidden_ratings') }}
),

_rfair_read_values AS (
    SELECT
        *,
        1 AS times
    FROM query_table(valued)
    INNER JOIN _rfair_read_lists USING (item_id, snapshot)
    UNION ALL BY NAME
    SELECT
        * RENAME (hidden AS times),
        -row_number() OVER () AS reviewer,
        0 AS x
    FROM {{ totals.stage('hidden_ratings') }}
    WHERE hidden > 0
)

SELECT * FROM {{ totals.either("'_rfair_read_values'", "'_rfair_held_values'") }};
