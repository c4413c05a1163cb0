-- What top_k or top_items comes to: the last position that readers see, as text, or NULL for whole lists.
-- `usual` stands in where neither the option nor its `model` of attention is given. A model says by
-- itself how far readers go.
--
-- SELECT _rfair_cut_off(NULL, NULL, 7) AS usual, _rfair_cut_off(NULL, '1 / position', 7) AS modelled;
--
--   usual  modelled
--   7      NULL
CREATE OR REPLACE MACRO _rfair_cut_off(given, model, usual) AS
nullif(coalesce(given::VARCHAR, CASE WHEN model IS NULL THEN usual::VARCHAR END), 'all');
