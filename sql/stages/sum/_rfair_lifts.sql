-- Each group's lift, beside its sums from _rfair_query_sums. s is its expected share, and `expected`
-- the attention that a blind order would give it. `estimate` numbers the rows, and `family` the sets
-- of groups that share out the same attention. The two groups of a family of two are mirror images, and
-- share one `test`. Bursts bear only on an estimate that `is_concentrated` in a few items.
-- Stage: overall
{% import 'checks/unlabelled.jinja' as unlabelled %}
{% import 'fragments.jinja' as fragments %}
{% import 'stages/test/clusters.jinja' as clusters %}
CREATE OR REPLACE MACRO _rfair_lifts(query_sums) AS TABLE
-- In each list, the groups' o add up to t, and so do their e.
WITH _rfair_totals AS (
    SELECT
        dense_rank() OVER (ORDER BY group_by, slice, query, reading)::INTEGER AS family,
        row_number() OVER (ORDER BY group_by, slice, query, reading, group_name)::INTEGER AS estimate,
        *,
        coalesce(
            {{ fragments.ratio('be', 'sum(be) OVER one_family') }}, {{ fragments.ratio('e', 'sum(e) OVER one_family') }}
        ) AS s,
        sum(k) OVER one_family AS n,
        sum(wo) OVER one_family AS wt,
        sum(aa) OVER one_family AS all_aa
    FROM query_table(query_sums)
    WHERE {{ unlabelled.refused() }}
    WINDOW one_family AS (PARTITION BY group_by, slice, query, reading)
)

SELECT
    *,
    CASE
        WHEN count(DISTINCT group_name) OVER one_view = 2 THEN -min(family) OVER one_view ELSE estimate
    END AS test,
    is_subject AND {{ clusters.is_concentrated('within_lists', 'within_lists2') }} AS is_concentrated,
    k::BIGINT AS reviews,
    round(item_parts)::BIGINT AS items,
    k / n AS review_share,
    s * wt AS expected,
    {{ fragments.ratio('wo', 'wt') }} AS exposure_share,
    {{ fragments.ratio('wo', 'expected') }} AS exposure_lift,
    {{ fragments.ratio('wo', 'we') }} AS review_lift,
    {{ fragments.ratio('we', 'expected') }} AS item_lift
FROM _rfair_totals
WINDOW one_view AS (PARTITION BY group_by, slice, query);
