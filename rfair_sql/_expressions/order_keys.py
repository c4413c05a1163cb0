"""Runs the macros' check that no key of an order is numbers or dates held as text."""

from rfair_sql._base.quoting import call
from rfair_sql._db.engine import Engine


def require_sortable(engine: Engine, select: str, order_by: str | None, role: str) -> None:
    if order_by is None:
        return
    keys = [term["key"] for term in engine.evaluate("_rfair_order_terms", order_by)]
    types = engine.columns(f"SELECT {', '.join(keys)} FROM ({select}) AS {role}").values()
    # Merely binding the check takes a while.
    if any(type_.startswith(("VARCHAR", "JSON")) for type_ in types):
        check = call("_rfair_require_sortable", "_rfair_ordered", order_by, role=role)
        engine.run(f"WITH _rfair_ordered AS NOT MATERIALIZED ({select}) FROM {check}")
