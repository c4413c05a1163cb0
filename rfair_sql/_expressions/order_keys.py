"""The macros' check that no key of an order is numbers or dates held as text."""

from rfair_sql._base.quoting import call
from rfair_sql._db.engine import Engine


def sortable_check(engine: Engine, select: str, order_by: str | None, role: str) -> str | None:
    """A query that raises on such a key. None if no key is text, as binding it takes a while."""
    if order_by is None:
        return None
    keys = [term["key"] for term in engine.evaluate("_rfair_order_terms", order_by)]
    types = engine.columns(f"SELECT {', '.join(keys)} FROM ({select}) AS {role}").values()
    if not any(type_.startswith(("VARCHAR", "JSON")) for type_ in types):
        return None
    check = call("_rfair_require_sortable", "_rfair_ordered", order_by, role=role)
    return f"WITH _rfair_ordered AS NOT MATERIALIZED ({select}) FROM {check}"


def require_sortable(engine: Engine, select: str, order_by: str | None, role: str) -> None:
    if check := sortable_check(engine, select, order_by, role):
        engine.run(check)
