-- `attributes`, one text or a list, as the columns attribute_1, attribute_2, … for `ranked_reviews` to carry.
CREATE OR REPLACE MACRO _rfair_attributes(attributes) AS
list_transform(
    range(1, len(_rfair_groupings(attributes)) + 1),
    lambda number: { 'name': 'attribute_' || number, 'sql': _rfair_groupings(attributes)[number]['expression'] }
);
