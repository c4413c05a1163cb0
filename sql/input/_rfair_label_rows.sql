-- The table `labels` under fixed names: review_key, chance, sample_row, sample_size, and for each of `asked` its
-- group_by and `spelling`. The expressions see the column `label` in one spelling for each of its values, by preference
-- one that they use themselves, and with NULL for a blank.
-- Stage: overall
{% import 'fragments.jinja' as fragments %}
{% import 'input/names.jinja' as names %}
{% set own = ['review_id', 'chance', 'sample_row', 'sample_size'] %}
{% set checked -%}
    _rfair_named_columns_sql(
        _rfair_scan_sql(labels::VARCHAR),
        list_transform(asked, lambda each: {'option': 'a grouping of the labels', 'sql': each['expression']})
        || list_transform({{ own | literal }}, lambda name: {'option': 'every sample', 'sql': name})
    )
{%- endset %}
CREATE OR REPLACE MACRO _rfair_label_rows(labels, asked) AS TABLE
WITH _rfair_returned AS (
    SELECT * FROM query(concat(
        $$SELECT *, {{ names.first_of(['label']) }} AS _rfair_label$$,
        ' FROM (SELECT *, NULL::BOOLEAN AS _rfair_none FROM ', {{ checked }}, ')'
    ))
),

_rfair_spelt_labels AS (
    SELECT
        *,
        _rfair_folded(_rfair_label::VARCHAR) AS _rfair_fold,
        count(*) OVER (PARTITION BY _rfair_label) AS _rfair_uses,
        contains(asked::VARCHAR, _rfair_label::VARCHAR) AS _rfair_is_asked
    FROM _rfair_returned
    WHERE review_id IS NOT NULL OR sample_row IS NOT NULL OR _rfair_label IS NOT NULL
),

_rfair_even_labels AS (
    SELECT
        CASE WHEN _rfair_fold != 'unknown' THEN first_value(_rfair_label) OVER (
            PARTITION BY _rfair_fold ORDER BY _rfair_is_asked DESC, _rfair_uses DESC, _rfair_label DESC
        ) END AS label,
        COLUMNS(lambda name: lower(name) != 'label')
    FROM _rfair_spelt_labels
),

_rfair_asked_labels AS (
    SELECT * FROM query(concat(
        $$SELECT {{ fragments.key_text('review_id') }} AS review_key,
            {% for name in own[1:] %}try_cast({{ name }} AS DOUBLE) AS {{ name }}, {% endfor %} [$$,
        {{ fragments.joined('asked', "_rfair_key_sql(each['expression'])", ', ') }}, -- noqa: PRS
        '] AS spellings FROM _rfair_even_labels AS labels'
    ))
)

SELECT
    * EXCLUDE (spellings),
    unnest(asked)['name'] AS group_by,
    unnest(spellings) AS spelling
FROM _rfair_asked_labels;
