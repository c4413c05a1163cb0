-- A row without an option says what the macro gives. An option without a default is required.
--
-- FROM rfair_help() WHERE macro = 'rfair_summary' AND option = 'alpha';
--
--   macro          option  default  meaning
--   rfair_summary  alpha   0.05     The level of significance.
CREATE OR REPLACE MACRO rfair_help() AS TABLE
SELECT help.* FROM (
    VALUES
    {{ help_rows() }}
) AS help (macro, option, "default", meaning);

COMMENT ON MACRO TABLE rfair_help IS 'Each macro and its options, with their defaults and meanings'; -- noqa: PRS
