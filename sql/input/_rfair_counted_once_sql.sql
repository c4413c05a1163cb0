-- CTEs from the rows of _rfair_identified_sql to _rfair_once, in which each review of a list has one row,
-- at its first place, with the number of its further _rfair_copies. In an adopted column, an id with too
-- many reviews in one list is shared by strangers, and so is missing too.
-- `labelled` and `listed` are the `opening` and `closing` of a query around such rows. The first adds
-- all that an order may read, and the second only _rfair_snapshot.
-- Most reviews are cleared by a hash of their keys and numbers. Only the rest are read in full.
{% import 'checks/problems.jinja' as problems %}
{% import 'input/names.jinja' as names %}
{% set with_content = '_rfair_candidate AS _rfair_row, row(*' ~ names.content ~ ') AS _rfair_content' %}
{% set is_nameless = '_rfair_review IS NULL AND _rfair_reviewer IS NULL' %}
{% set identity -%}
    CASE WHEN _rfair_written_id IS NOT NULL THEN hash(_rfair_item, _rfair_written_id) >> 32
        WHEN _rfair_reviewer IS NOT NULL THEN hash(_rfair_item, _rfair_reviewer) >> 32 END
{%- endset %}
{# One branch of the union goes when the query is bound. After a join to no crowds, the planner would
   take the next join for a cross product, and misplan all later ones. #}
{% set without_crowds -%}
    concat(
        $$_rfair_busy AS MATERIALIZED (
            SELECT hash(_rfair_item, _rfair_reviewer) AS _rfair_pair FROM ($$, listed['opening'], '_rfair_identified', listed['closing'], $$)
            WHERE _rfair_is_adopted AND _rfair_reviewer IS NOT NULL
            GROUP BY _rfair_pair, _rfair_snapshot HAVING count(*) > {{ names.most_reviews }}
        ),
        _rfair_crowds AS MATERIALIZED (
            SELECT DISTINCT _rfair_reviewer AS _rfair_crowd FROM ($$, listed['opening'], $$(
                SELECT *, row(*{{ names.content }}) AS _rfair_content FROM _rfair_identified
                WHERE _rfair_is_adopted AND hash(_rfair_item, _rfair_reviewer) IN (FROM _rfair_busy)
            )$$, listed['closing'], $$)
            GROUP BY _rfair_item, _rfair_snapshot, _rfair_reviewer
            HAVING count(DISTINCT (_rfair_review, CASE WHEN _rfair_review IS NULL THEN _rfair_content END))
                > {{ names.most_reviews }}$$,
            ' UNION SELECT crowd FROM ' || settled || ' WHERE crowd IS NOT NULL', $$
        ),
        _rfair_signed AS NOT MATERIALIZED (
            FROM _rfair_identified WHERE NOT _rfair_is_adopted
            UNION ALL
            SELECT _rfair_identified.* REPLACE (CASE WHEN _rfair_crowd IS NULL THEN _rfair_reviewer END AS _rfair_reviewer)
            FROM _rfair_identified LEFT JOIN _rfair_crowds ON _rfair_reviewer = _rfair_crowd WHERE _rfair_is_adopted
        )$$
    )
{%- endset %}
{# The high bits of each hash are the row's identity, and the low bits what else copies have in common.
   Parquet's statistics answer a filter on the id as it is written, and so spare one of the two scans. #}
{% set suspects -%}
    concat(
        $$_rfair_suspects AS MATERIALIZED (
            SELECT _rfair_hash >> 32 AS _rfair_suspect FROM (
                SELECT xor(hash(_rfair_item, _rfair_written_id), hash(_rfair_snapshot) >> 32) AS _rfair_hash
                FROM ($$, listed['opening'], '_rfair_identified', listed['closing'], $$)
                WHERE _rfair_written_id IS NOT NULL$$, ' AND ' || only_sql, $$
                UNION ALL
                SELECT xor(_rfair_pair, hash(UNPACK(
                    CASE WHEN regexp_matches(typeof(COLUMNS(*)), 'VARCHAR|JSON|BLOB') THEN 0 ELSE hash(COLUMNS(*)) END
                )) >> 32)
                FROM (
                    SELECT hash(_rfair_item, _rfair_reviewer) AS _rfair_pair, {{ names.content }} FROM _rfair_signed
                    WHERE _rfair_written_id IS NULL AND _rfair_reviewer IS NOT NULL$$, ' AND ' || only_sql, $$
                )
            )
            QUALIFY _rfair_hash = lag(_rfair_hash) OVER (ORDER BY _rfair_hash ASC)
        )$$
    )
{%- endset %}
{# With no suspect, the reviewers and items are not read for them either. #}
{% set closing_on_demand -%}
    replace(labelled['closing'], '{{ names.end_of_scan }}', ' SEMI JOIN (FROM _rfair_suspects LIMIT 1) ON true')
{%- endset %}
{% set shared_id = problems.message(
    'shared review id', "'the id ', _rfair_review, ' is on reviews of item ', _rfair_item, ' that differ in reviewer or group'"
) %}
CREATE OR REPLACE MACRO _rfair_counted_once_sql(
    labelled, listed, group_count, order_sql, may_be_adopted, settled, keep_repeats, only_sql
) AS
concat(
    CASE
        WHEN may_be_adopted THEN {{ without_crowds }}
        ELSE '_rfair_signed AS NOT MATERIALIZED (FROM _rfair_identified)'
    END,
    ', ',
    CASE
        WHEN keep_repeats THEN '_rfair_once AS NOT MATERIALIZED (SELECT *, 0 AS _rfair_copies FROM _rfair_signed)'
        ELSE concat(
            {{ suspects }},
            $$, _rfair_once AS NOT MATERIALIZED (
                SELECT *, 0 AS _rfair_copies FROM _rfair_signed
                ANTI JOIN _rfair_suspects ON {{ identity }} = _rfair_suspect
                UNION ALL
                SELECT unnest(_rfair_row), CASE WHEN {{ is_nameless }} THEN 0 ELSE count(*) OVER _rfair_same - 1 END::INTEGER
                FROM (
                    SELECT *, (_rfair_reviewer, NULL$$,
            list_aggregate(
                list_transform(range(group_count), lambda each: concat(', _rfair_group_', each + 1)), 'string_agg', ''
            ),
            ') AS _rfair_whose FROM (', labelled['opening'], $$(
                        SELECT *, {{ with_content }} FROM _rfair_signed AS _rfair_candidate
                        WHERE (typeof(_rfair_review) != 'BOOLEAN' OR typeof(_rfair_reviewer) != 'BOOLEAN')
                            AND {{ identity }} IN (FROM _rfair_suspects)
                    )$$, {{ closing_on_demand }}, $$) AS reviews
                ) AS reviews
                WINDOW _rfair_same AS (
                    PARTITION BY _rfair_item, _rfair_snapshot, _rfair_review,
                        CASE WHEN _rfair_review IS NULL THEN _rfair_content END
                )
                QUALIFY CASE
                    WHEN {{ is_nameless }} THEN true
                    WHEN _rfair_review IS NOT NULL
                        AND _rfair_whose IS DISTINCT FROM first(_rfair_whose) OVER _rfair_same THEN error({{ shared_id }})
                    ELSE row_number() OVER (_rfair_same ORDER BY $$, order_sql, $$, source_row ASC) = 1
                END
            )$$
        )
    END
);
