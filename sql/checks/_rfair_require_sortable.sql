-- One row, is_valid = true, unless order_by would sort numbers or dates as text: then it raises.
{% import 'fragments.jinja' as fragments %}
{% import 'checks/problems.jinja' as problems %}
{% set where = "name, ' in the order is text, with values such as ', example, '. ', fix" %}
CREATE OR REPLACE MACRO _rfair_require_sortable(ordered, order_by, role := 'reviews') AS TABLE
SELECT {{ fragments.unless('count(*) > 0', 'min(' ~ problems.message('text order', where) ~ ')') }} AS is_valid
FROM _rfair_text_orders(ordered, order_by, role);
