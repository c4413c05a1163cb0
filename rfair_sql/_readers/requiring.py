"""Makes sure that a column that ranks is never numbers or dates sorted as text."""

from collections.abc import Sequence

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import identifier
from rfair_sql._base.words import excerpt
from rfair_sql._db.engine import Engine
from rfair_sql._readers.column import Column, Problem
from rfair_sql._readers.judging import judge
from rfair_sql._readers.reading import Reading
from rfair_sql._readers.relation import convert


def require_parsed(
    engine: Engine, name: str, reading: Reading, path: Sequence[str], *, option: str
) -> None:
    """Converts a column that holds numbers or dates as text, or says why it cannot."""
    if sql := parsing_sql(engine, name, reading, path, option=option):
        convert(engine, name, _column_at(engine, name, path)[0], sql)


def parsing_sql(
    engine: Engine,
    relation: str,
    reading: Reading,
    path: Sequence[str],
    *,
    option: str,
    table: str | None = None,
) -> str | None:
    """SQL that reads a column of text as the numbers or dates that it holds, if it does.

    A column that the relation lacks is ignored. Warnings are added to `reading`.
    """
    if len(path) > 1:
        _require_typed_field(engine, relation, reading, path, option)
        return None
    column, type_ = _column_at(engine, relation, path)
    if type_ != "VARCHAR":
        return None
    quoted = f"{table}.{identifier(column)}" if table else identifier(column)
    verdict = judge(Column(engine, relation, quoted, column, "source_row"), reading)
    use = f"{option} uses the column '{column}' of {reading.origin}, but"
    is_key = column.lower() in map(str.lower, reading.keys)
    if verdict.problem and not is_key:
        raise RFairError(f"{use} {_explained(engine, relation, reading, verdict.problem)}")
    if verdict.sql and is_key:
        raise RFairError(
            f"{use} it is an id, and so is kept as text, where 10 comes before 9. Write "
            f"{quoted}::BIGINT for a number, or {quoted}::VARCHAR for text."
        )
    reading.warnings += [verdict.warning] if verdict.warning else []
    return verdict.sql


def _column_at(engine: Engine, relation: str, path: Sequence[str]) -> tuple[str, str | None]:
    """The column's name as it is stored, and its type."""
    columns = engine.columns(f"FROM {relation}").items()
    return next((each for each in columns if each[0].lower() == path[0].lower()), ("", None))


def _require_typed_field(
    engine: Engine, name: str, reading: Reading, path: Sequence[str], option: str
) -> None:
    """A field inside a column, such as `votes.useful`, is never converted."""
    field = ".".join(map(identifier, path))
    type_ = engine.columns(f"SELECT {field} AS field FROM {name}")["field"]
    if type_ not in ("VARCHAR", "JSON"):
        return
    text = f"({field} ->> '$')" if type_ == "JSON" else field
    verdict = judge(Column(engine, name, text, ".".join(path), "source_row"), reading)
    if verdict.problem or verdict.sql:
        raise RFairError(
            f"{option} uses {'.'.join(path)} of {reading.origin}, which holds numbers or dates as "
            f"text. Convert it in the expression, as in {'.'.join(path)}::DOUBLE."
        )


def _explained(engine: Engine, name: str, reading: Reading, problem: Problem) -> str:
    place = f"data row {problem.row:,}"
    if len(reading.paths) > 1 and "filename" in engine.columns(f"FROM {name}"):
        ((file, row),) = engine.rows(
            f"SELECT any_value(filename), count(*) FROM {name} WHERE source_row <= $1 "
            f"AND filename = (SELECT any_value(filename) FROM {name} WHERE source_row = $1)",
            [problem.row],
        )
        place = f"data row {row:,} of {file}"
    return f"{problem.fault}. The first is {excerpt(problem.value)}, in {place}. {problem.advice}."
