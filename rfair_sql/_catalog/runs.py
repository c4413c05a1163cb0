"""Tells apart the systems whose TREC runs were loaded together."""

from rfair_sql._catalog.catalog import Dataset
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine

_OF_A_RUN = {"query_id", "sample", "name", "line", "filename"}


def system_sql(engine: Engine, dataset: Dataset) -> str | None:
    """SQL for the system that a line of a run belongs to, if there are several."""
    if not (dataset.preset and engine.columns("FROM rfair_reviews").keys() >= _OF_A_RUN):
        return None
    sql: str | None = engine.value(templates.render("views/systems.sql"))
    return sql
