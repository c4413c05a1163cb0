-- The attention of each position in `positioned`, and of positions 1 to the length of its longest list.
-- best_exposure is that of positions 1 to this one. The model runs once per position, however many
-- rows hold it, so a Python UDF costs little. A `model` of NULL is the default one. With `is_whole`,
-- the cut-off is ignored.
--
-- lists:  position
--         1
--         2
--         3
--
-- FROM _rfair_attention('lists', '1 / position', 2, 'attention', 'top_k') ORDER BY position;
--
--   position  best_exposure  exposure  shown
--   1         1.0            1.0       true
--   2         1.5            0.5       true
--   3         NULL           0.0       false
CREATE OR REPLACE MACRO _rfair_attention(
    positioned, model, cut_off, model_option, cut_off_option, is_whole := FALSE
) AS TABLE
WITH _rfair_taken AS MATERIALIZED (
    SELECT DISTINCT coalesce(held.position, 1) AS position FROM query_table(positioned) AS held
),

_rfair_needed AS MATERIALIZED (
    SELECT position FROM _rfair_taken
    UNION
    SELECT row_number() OVER () AS position FROM _rfair_taken
),

_rfair_within_cut AS (
    SELECT position FROM _rfair_needed
    WHERE CASE
        WHEN cut_off IS NOT NULL AND try_cast(cut_off AS DOUBLE) IS NULL
            OR try_cast(cut_off AS DOUBLE) < 1 OR try_cast(cut_off AS DOUBLE) % 1 != 0
            THEN error(concat(
                cut_off_option, ' must be a whole number from 1 up, not ', cut_off, '. For whole lists, pass ''all''.'
            ))
        ELSE coalesce(position <= cut_off::DOUBLE, TRUE) OR is_whole
    END
),

_rfair_modelled AS (
    SELECT * FROM query(
        'SELECT position, ' || _rfair_expression_sql(coalesce(model::VARCHAR, '{{ ATTENTION }}'))
        || '::DOUBLE AS exposure FROM _rfair_within_cut'
    )
),

_rfair_curve AS (
    SELECT
        position,
        exposure,
        sum(exposure) OVER by_position AS best_exposure
    FROM _rfair_modelled
    WINDOW by_position AS (ORDER BY position)
    QUALIFY CASE
        WHEN exposure IS NULL OR NOT isfinite(exposure) OR exposure < 0
            THEN error(concat(
                model_option, ' is ', coalesce(exposure::VARCHAR, 'NULL'), ' at position ', position,
                '. It must be a finite number, 0 or more, at every position.'
            ))
        WHEN exposure > lag(exposure) OVER by_position
            THEN error(concat(
                model_option, ' rises at position ', position, ', from ',
                lag(exposure) OVER by_position, ' to ', exposure,
                '. It must fall or stay level, as 1 / position does.'
            ))
        ELSE TRUE
    END
)

SELECT
    positions.position,
    curve.best_exposure,
    coalesce(curve.exposure, 0) AS exposure,
    curve.position IS NOT NULL AS shown
FROM _rfair_needed AS positions
LEFT JOIN _rfair_curve AS curve ON positions.position = curve.position;
