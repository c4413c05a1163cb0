-- The text that all spellings of a label share.
--
-- SELECT _rfair_folded('Gold ') AS tier, _rfair_folded('') AS blank;
--
--   tier  blank
--   gold  unknown
{% import 'fragments.jinja' as fragments %}
CREATE OR REPLACE MACRO _rfair_folded(spelling) AS
{{ fragments.folded('spelling') }};
