-- The checks that a task can make on its own lists. Each raises on bad input.
CREATE TABLE _rfair_sortable AS
FROM _rfair_require_sortable('_rfair_joined', {{ order_by | literal }});

CREATE TABLE _rfair_sound AS
FROM _rfair_require_sound('_rfair_placed', {{ groupings | literal }}, {{ (order_by is none) | literal }}, NULL);
