"""The examples in the SQL files' headers run, and `sql/README.md` draws the real chain.

An example is paragraphs of a header: input tables, each after its `name:`; a query that ends in a
semicolon; and its result, rounded as it is shown. Two spaces or more part the cells.
"""

import re

import pytest

from rfair_sql._base.quoting import literal
from rfair_sql._db import chain
from tests.support import ROOT


def header_of(path):
    return re.sub(r"(?m)^-- ?", "", re.match(r"(--.*\n)*", path.read_text())[0])


def cells(paragraph):
    return [re.split(r"  +", line.strip()) for line in paragraph.strip().splitlines()]


def as_sql(cell):
    return cell if re.fullmatch(r"-?[\d.]+|NULL|true|false", cell) else literal(cell)


def as_shown(value, shown):
    if digits := re.fullmatch(r"-?\d+\.(\d+)", shown):
        return f"{float(value):z.{len(digits[1])}f}"
    text = "NULL" if value is None else value.strip()
    return text[: len(shown) - 1] + "…" if shown.endswith("…") else text


FILES = sorted((ROOT / "sql").rglob("*rfair_*.sql"))
WITH_EXAMPLES = [path for path in FILES if ";\n" in header_of(path) or path.parent.name == "api"]


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.stem)
def test_the_example_gives_what_it_shows(db, path):
    *before, query, result = header_of(path).partition("Stage:")[0].split("\n\n")
    for name, table in re.findall(r"(?ms)^(\w+):  (.*?)\n\n", "\n\n".join([*before, ""])):
        column_names, *rows = cells(table)
        values = ", ".join(f"({', '.join(map(as_sql, row))})" for row in rows)
        db.execute(
            f"CREATE TEMP TABLE {name} AS FROM (VALUES {values}) t({', '.join(column_names)})"
        )
    assert path.stem in query
    found, (column_names, *rows) = db.sql(query), cells(result)
    assert found.columns == column_names
    found = found.project("COLUMNS(*)::VARCHAR").fetchall()
    assert [list(map(as_shown, *pair)) for pair in zip(found, rows, strict=True)] == rows


def test_the_readme_draws_the_chain():
    rows = re.findall(r"(?m)^\| `(\w+)` \|([^|]*)\|", (ROOT / "sql/README.md").read_text())
    assert {name: re.findall(r"\w+", takes) for name, takes in rows} == {
        name: [each for each in stage.parameters if each in chain.stages()]
        for name, stage in chain.stages().items()
    }
