-- The haversine formula, on a sphere of the Earth's mean radius.
--
-- SELECT rfair_distance_km(48.8566, 2.3522, 51.5074, -0.1278) AS km;
--
--   km
--   343.6
{% set haversine -%}
    sin(radians(lat - lat0) / 2) ** 2
    + cos(radians(lat)) * cos(radians(lat0)) * sin(radians(lon - lon0) / 2) ** 2
{%- endset %}
CREATE OR REPLACE MACRO rfair_distance_km(lat, lon, lat0, lon0) AS
2 * 6371.0088::DOUBLE * atan2(sqrt({{ haversine }}), sqrt(abs(1 - ({{ haversine }}))));

COMMENT ON MACRO rfair_distance_km IS 'Great-circle distance between two points, in km'; -- noqa: PRS
