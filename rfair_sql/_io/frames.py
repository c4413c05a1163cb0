"""Data frames, Arrow tables, DuckDB relations, and tables or views of the database."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import duckdb

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import identifier
from rfair_sql._db.engine import Engine


def find_table(engine: Engine, name: str) -> tuple[str, bool] | None:
    """The quoted name of a table or view, and whether a stored view can stand on it."""
    if "/" in name:
        return None
    found = engine.rows(
        """
        SELECT table_catalog, table_schema, table_name, table_type = 'BASE TABLE'
        FROM information_schema.tables
        WHERE lower($1) IN (
            lower(concat_ws('.', table_catalog, table_schema, table_name)),
            lower(concat_ws('.', table_catalog, table_name)),
            lower(concat_ws('.', table_schema, table_name))
        ) OR (lower($1) = lower(table_name) AND in_search_path(table_catalog, table_schema))
        ORDER BY table_catalog = 'temp' DESC, table_catalog = current_database() DESC
        """,
        [name],
    )
    if not found:
        return None
    catalog, schema, table, is_table = found[0]
    if is_table and catalog == engine.value("SELECT current_database()"):
        return f"{identifier(schema)}.{identifier(table)}", True
    return ".".join(map(identifier, (catalog, schema, table))), False


def numbered_select(engine: Engine, relation: str, *, has_rowid: bool = False) -> str:
    own = {name.lower() for name in engine.columns(f"FROM {relation}")}
    if "source_row" in own:
        return f"FROM {relation}"
    number = "rowid + 1" if has_rowid and "rowid" not in own else "row_number() OVER ()"
    return f"SELECT *, {number} AS source_row FROM {relation}"


@contextmanager
def registered_frame(engine: Engine, frame: Any) -> Iterator[str]:
    library = type(frame).__module__.partition(".")[0]
    is_relation = isinstance(frame, duckdb.DuckDBPyRelation)
    if library == "pandas" and hasattr(frame, "columns"):
        frame = _plain_pandas(frame)
    elif library == "polars" and hasattr(frame, "lazy"):
        frame = frame.lazy().collect().to_arrow()
    elif not is_relation and not hasattr(frame, "__arrow_c_stream__") and library != "pyarrow":
        raise RFairError(
            f"Cannot read a {type(frame).__name__}. Give a path, a list of paths, a pandas or "
            "Polars frame, an Arrow table, a DuckDB relation or the name of a table."
        )
    with ExitStack() as stack:
        try:
            name = stack.enter_context(engine.registered(frame))
        except RFairError:
            if not is_relation:
                raise
            # A relation of another connection can only be handed over as data.
            name = stack.enter_context(engine.registered(_rows_of(frame)))
        yield name


def _rows_of(relation: duckdb.DuckDBPyRelation) -> Any:
    try:
        return relation.to_arrow_table()
    except duckdb.Error as error:
        raise RFairError(
            f"Cannot read the relation: {str(error).splitlines()[0]} If it stands on the data that "
            "this load replaces, pass its .df() instead."
        ) from error


def _plain_pandas(frame: Any) -> Any:
    """DuckDB would drop a named index, and sort unordered categories by their codes."""
    index = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(index) if index else frame
    unordered = [
        name for name, type_ in frame.dtypes.items() if type_ == "category" and not type_.ordered
    ]
    return frame.astype(dict.fromkeys(unordered, object)) if unordered else frame
