-- SELECT rfair_exposure(1) AS first, rfair_exposure(3) AS third;
--
--   first  third
--   1.0    0.5
CREATE OR REPLACE MACRO rfair_exposure("position") AS
CASE
    WHEN "position" < 1 THEN error('Positions start at 1. If yours are 0-based, add 1.')
    ELSE 1 / log2(1 + "position"::DOUBLE)
END;

COMMENT ON MACRO rfair_exposure IS 'The default attention of a position: 1 / log2(1 + position)'; -- noqa: PRS
