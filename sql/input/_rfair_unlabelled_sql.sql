-- The rows of _rfair_ranking_sql in the table `ranked`. Where a grouping reads an inferred group that
-- was not labelled this far down, its label is a mark, which the stages that count the review refuse.
-- rfair_unlabelled maps each group that the review lacks to the depth of its labels.
{% import 'checks/naming.jinja' as naming %}
{% import 'checks/unlabelled.jinja' as unlabelled %}
{% import 'fragments.jinja' as fragments %}
{% set depths -%}
    list_aggregate(list_transform(
        regexp_extract_all(json_serialize_sql('SELECT ' || each['expression'])::VARCHAR, '{{ naming.mention }}', 1),
        lambda name: '(rfair_unlabelled::MAP(VARCHAR, INTEGER))[''' || replace(lower(name), '''', '''''') || '''], '
    ), 'string_agg', '')
{%- endset %}
{% set marked -%}
    concat(
        'CASE WHEN rfair_unlabelled IS NULL THEN _rfair_group_', number,
        ' ELSE coalesce(''{{ unlabelled.mark }}'' || least(', {{ depths }}, 'NULL::INTEGER), _rfair_group_', number,
        ') END AS _rfair_group_', number
    )
{%- endset %}
CREATE OR REPLACE MACRO _rfair_unlabelled_sql(ranked, group_by) AS
concat(
    'SELECT *', ' REPLACE (' || {{ fragments.joined('_rfair_groupings(group_by)', marked, ', ') }} || ')', -- noqa: PRS
    ' FROM (SELECT *, NULL::MAP(VARCHAR, INTEGER) AS rfair_unlabelled FROM ', ranked, ')'
);
