-- The whole pool as candidate_key, group_name, weight. It has no rows when `candidates` is NULL.
-- The grouping may unnest a list. A candidate whose list is empty is in the group `unknown`.
-- A group has the spelling that most candidates have.
{% import 'fragments.jinja' as fragments %}
{% set listed -%}
    WITH _rfair_listed AS (
        SELECT {0} AS _rfair_id, {1} AS _rfair_group, {2}::DOUBLE AS _rfair_weight FROM {3} AS candidates
    )
    SELECT DISTINCT {{ fragments.key_text('_rfair_id') }} AS candidate_key,
        {{ fragments.label('_rfair_flat_one_group(_rfair_group)') }} AS group_name, _rfair_weight AS weight
    FROM _rfair_listed
{%- endset %}
{% set unlisted -%}
    UNION SELECT {{ fragments.key_text('{0}') }}, 'unknown', 1 FROM {3} AS candidates
    ANTI JOIN _rfair_listed ON {0} = _rfair_id
{%- endset %}
CREATE OR REPLACE MACRO _rfair_flat_candidates(candidates, candidate_id, group_by, membership) AS TABLE
WITH _rfair_spelt AS MATERIALIZED (
    SELECT * FROM query(
        CASE
            WHEN candidates IS NULL
                THEN 'SELECT NULL::VARCHAR AS candidate_key, NULL::VARCHAR AS group_name, 1::DOUBLE AS weight LIMIT 0'
            WHEN typeof(group_by) LIKE '%[]' THEN _rfair_flat_group_sql(group_by)
            ELSE format(
                concat($${{ listed }} $$, CASE WHEN group_by::VARCHAR ILIKE '%unnest%' THEN $${{ unlisted }}$$ END),
                _rfair_expression_sql(coalesce(candidate_id::VARCHAR, 'candidate_id')),
                coalesce(_rfair_groupings(group_by)[1]['expression'], '0'),
                CASE WHEN membership IS NULL THEN '1' ELSE _rfair_expression_sql(membership::VARCHAR) END,
                _rfair_named_columns_sql(
                    _rfair_scan_sql(candidates::VARCHAR),
                    [
                        { 'option': 'candidate_id', 'sql': _rfair_expression_sql(candidate_id::VARCHAR) },
                        { 'option': 'group_by', 'sql': _rfair_groupings(group_by)[1]['expression'] },
                        { 'option': 'membership', 'sql': _rfair_expression_sql(membership::VARCHAR) }
                    ],
                    stand_ins := ['candidates']
                )
            )
        END
    )
),

_rfair_candidate_spellings AS (
    SELECT
        '' AS group_by,
        group_name AS spelling,
        count(*) AS reviews
    FROM _rfair_spelt
    GROUP BY group_name
)

SELECT DISTINCT
    spelt.candidate_key,
    named.group_name,
    spelt.weight
FROM _rfair_spelt AS spelt
INNER JOIN _rfair_group_names('_rfair_candidate_spellings') AS named ON spelt.group_name = named.spelling;
