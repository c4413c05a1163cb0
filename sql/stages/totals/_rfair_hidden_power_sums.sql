-- What the hidden reviews add to _rfair_reviewer_power_sums, each with an author of its own.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_hidden_power_sums(cells, lifts) AS TABLE
WITH _rfair_hidden_authors AS (
    SELECT
        estimate,
        hidden AS times,
        -exposure_lift * due AS own,
        {% for prefix in ['', 'all_'] %}
            -due AS {{ prefix }}a,
            1 AS {{ prefix }}reviews,
            1 AS {{ prefix }}shares{{ ',' if not loop.last }}
        {% endfor %}
    FROM query_table(cells)
    WHERE hidden > 0
)

SELECT * FROM _rfair_member_powers('_rfair_hidden_authors', lifts);
