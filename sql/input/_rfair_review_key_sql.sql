-- For a SELECT list: a review's key as text. It is its id or, without one, a hash of its item and row.
{% import 'input/names.jinja' as names %}
CREATE OR REPLACE MACRO _rfair_review_key_sql(review_id, item_id) AS
concat(
    coalesce(_rfair_expression_sql(review_id), $${{ names.first_of(['review_id']) }}$$),
    ' AS _rfair_given_id, coalesce(',
    _rfair_key_sql('_rfair_given_id'),
    $$, 'r' || left(md5(concat($$, _rfair_key_sql(_rfair_expression_sql(item_id)), $$, ':', source_row)), 15))$$
);
