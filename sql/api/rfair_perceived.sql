-- reviews:  item_id  position  stars
--           B1       1         5
--           B1       2         1
--
-- FROM rfair_perceived('reviews', 'stars', per_item := true);
--
--   value  item_id  reviews  mean  perceived  gap   top_k  top_items
--   stars  B1       2        3.00  3.45       0.45  15     NULL
{% import 'api/interface.jinja' as interface %}
{% set options =
    ['per_item'] + interface.total_options + interface.attention_options | reject('in', ['utility', 'max_groups']) | list %}
{% set supplied = dict(interface.ungrouped, value='value', value_name="_rfair_groupings(value)[1]['name']") %}
CREATE OR REPLACE MACRO rfair_perceived(
    source, value,
    {{ parameters(options) }}
) AS TABLE
{{ interface.measure(
    'perceived', options, supplied, "[{'name': 'value', 'sql': _rfair_groupings(value)[1]['expression']}]"
) }};

COMMENT ON MACRO TABLE rfair_perceived IS 'The mean of a value, such as stars, as readers see it, beside that of the reviews in hand'; -- noqa: PRS
