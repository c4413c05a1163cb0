-- The rows of `labelled_reviews`, in which group_1, group_2, … hold the name of the group, however it is spelt.
-- Stage: by item, inlined
{% import 'fragments.jinja' as fragments %}
{% set name = "format('coalesce(names_{0}.group_name, reviews.group_{0}) AS group_{0}', number)" %}
{% set join -%}
    format(
        $$ LEFT JOIN (FROM {1} WHERE group_by = '{2}' AND spelling != group_name) AS names_{0}
            ON reviews.group_{0} = names_{0}.spelling$$,
        number, group_names, replace(each, chr(39), repeat(chr(39), 2))
    )
{%- endset %}
CREATE OR REPLACE MACRO _rfair_named_reviews(labelled_reviews, group_names, validated, groupings) AS TABLE
SELECT * FROM query(concat(
    'SELECT reviews.* REPLACE (', {{ fragments.joined('groupings', name, ', ') }}, ') FROM ', -- noqa: PRS
    labelled_reviews, ' AS reviews', {{ fragments.joined('groupings', join) }}, -- noqa: PRS
    ' WHERE (SELECT verified.is_valid FROM ' || validated || ' AS verified)'
));
