"""Creates and alters the table or view that a source is read into."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import identifier
from rfair_sql._db.engine import Engine
from rfair_sql._io.cleaning.headers import respelled
from rfair_sql._io.reading import Reading, Request

_MOST_ALTERATIONS = 30


def create(
    engine: Engine, select: str, request: Request, reading: Reading, *, in_place: bool
) -> None:
    """A view if the query can stand on its own and no copy is asked for, else a table."""
    if renames := respelled(engine.columns(select), request.wanted):
        pairs = [f"{identifier(old)} AS {identifier(new)}" for old, new in renames.items()]
        select = f"SELECT * RENAME ({', '.join(pairs)}) FROM ({select})"
    kind = "VIEW" if in_place and not reading.options["copy"] else "TABLE"
    if kind == "TABLE" and reading.paths:
        reading.unread = [name for name in engine.columns(select) if name in request.unread]
    if reading.unread:
        select = f"SELECT * EXCLUDE ({', '.join(map(identifier, reading.unread))}) FROM ({select})"
    engine.run(f"CREATE {kind} {request.name} AS {select}")
    require_row_numbers(engine, request.name, reading)


def convert(engine: Engine, name: str, column: str, sql: str) -> None:
    """Replaces a column of a table or view with an expression."""
    view = view_sql(engine, name)
    if view is None:
        (type_,) = engine.columns(f"SELECT {sql} FROM {name}").values()
        engine.run(f"ALTER TABLE {name} ALTER {identifier(column)} TYPE {type_} USING {sql}")
    else:
        _wrap(engine, name, view, f"* REPLACE ({sql} AS {identifier(column)})")


def convert_all(engine: Engine, table: str, conversions: Mapping[str, str]) -> None:
    """Each alteration holds a copy of the table's definition, so many are made as one new table."""
    if len(conversions) <= _MOST_ALTERATIONS:
        for column, sql in conversions.items():
            convert(engine, table, column, sql)
        return
    # Spelt out, since REPLACE binds in quadratic time.
    columns = ", ".join(
        f"{conversions.get(name, identifier(name))} AS {identifier(name)}"
        for name in engine.columns(f"FROM {table}")
    )
    engine.run(f"CREATE OR REPLACE TABLE {table} AS SELECT {columns} FROM {table}")


def add_empty_columns(engine: Engine, name: str, columns: Collection[str]) -> None:
    """Adds those that the table or view lacks, as numbers that are all NULL."""
    for column in columns:
        if column.lower() in map(str.lower, engine.columns(f"FROM {name}")):
            continue
        if view := view_sql(engine, name):
            _wrap(engine, name, view, f"*, NULL::BIGINT AS {identifier(column)}")
        else:
            engine.run(f"ALTER TABLE {name} ADD COLUMN {identifier(column)} BIGINT")


def _wrap(engine: Engine, name: str, view: str, columns: str) -> None:
    select = view.partition(f"{name} AS ")[2].rstrip("; \n")
    engine.run(f"CREATE OR REPLACE VIEW {name} AS SELECT {columns} FROM ({select})")


def require_row_numbers(engine: Engine, name: str, reading: Reading) -> None:
    """A source's own `source_row` can be anything."""
    is_typed = engine.columns(f"SELECT source_row AS own FROM {name}")["own"] == "BIGINT"
    if is_typed and view_sql(engine, name):
        return  # Not worth a scan of a whole dump.
    is_whole = (
        "true" if is_typed else "try_cast(source_row AS BIGINT) = source_row::VARCHAR::DOUBLE"
    )
    is_bad = f"source_row IS NULL OR try({is_whole}) IS NOT true"
    if engine.value(f"SELECT count(*) FROM {name} WHERE {is_bad}"):
        raise RFairError(
            f"The column source_row of {reading.origin} sets the order of its rows, so it must "
            "hold a whole number in each. Correct or rename it."
        )
    if not is_typed:
        convert(engine, name, "source_row", "source_row::BIGINT")


def view_sql(engine: Engine, name: str) -> str | None:
    sql: str | None = engine.value(
        "SELECT sql FROM duckdb_views() WHERE view_name = ? "
        "AND database_name = current_database() AND schema_name = current_schema()",
        [name],
    )
    return sql


@contextmanager
def in_order(engine: Engine) -> Iterator[None]:
    """Row order breaks ties, so it must survive on a connection that has given it up."""
    if engine.value("SELECT current_setting('preserve_insertion_order')"):
        yield
        return
    # The setting is global, and another cursor can still restore it after a failure.
    with engine.connection.cursor() as cursor:
        cursor.execute("SET preserve_insertion_order = true")
        try:
            yield
        finally:
            cursor.execute("SET preserve_insertion_order = false")
