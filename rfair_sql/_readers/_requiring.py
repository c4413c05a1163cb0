"""Makes sure that a column that ranks is never numbers or dates sorted as text."""

from collections.abc import Collection, Sequence

from rfair_sql._engine import Engine
from rfair_sql._errors import RFairError
from rfair_sql._quoting import identifier
from rfair_sql._readers._column import Column, Problem
from rfair_sql._readers._judging import judge
from rfair_sql._readers._reading import Reading, excerpt
from rfair_sql._readers._relation import convert


def require_parsed(
    engine: Engine, name: str, reading: Reading, columns: Collection[str], *, option: str
) -> None:
    """Converts those of `columns` that hold numbers or dates as text, or says why it cannot.

    Names that the relation lacks are ignored. Warnings are added to `reading`.
    """
    wanted = {column.lower() for column in columns}
    keys = {key.lower() for key in reading.keys}
    for column, type_ in engine.columns(f"FROM {name}").items():
        if type_ != "VARCHAR" or column.lower() not in wanted:
            continue
        quoted = identifier(column)
        verdict = judge(Column(engine, name, quoted, column, "source_row"), reading)
        use = f"{option} uses the column '{column}' of {reading.origin}, but"
        if verdict.problem and column.lower() not in keys:
            raise RFairError(f"{use} {_explained(engine, name, reading, verdict.problem)}")
        if verdict.sql and column.lower() in keys:
            raise RFairError(
                f"{use} it is an id, and so is kept as text, where 10 comes before 9. Write "
                f"{quoted}::BIGINT for a number, or {quoted}::VARCHAR for text."
            )
        if verdict.sql:
            convert(engine, name, column, verdict.sql)
            reading.warnings += [verdict.warning] if verdict.warning else []


def require_parsed_field(
    engine: Engine, name: str, reading: Reading, path: Sequence[str], *, option: str
) -> None:
    """The same for a field inside a column, such as `votes.useful`, which is never converted."""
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
