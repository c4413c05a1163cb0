"""Lists the public surface. To record an addition: python -m tests.surface > tests/surface.txt"""

import ast
import inspect
import re
import typing

import duckdb
import typer.main

import rfair_sql
from rfair_sql import fairranktune
from rfair_sql._audit.charts import Charts
from rfair_sql._cli import app
from rfair_sql._db import templates
from rfair_sql._options import spark
from rfair_sql._options.declaring import declared
from tests.support import ROOT

# The required arguments of each table macro.
CALLS = {
    "rfair_check": "'rows'",
    "rfair_compare": "'rows', 'g', 'item_id', 1",
    "rfair_explain": "'rows', 'g', 'g'",
    "rfair_exposures": "'rows', 'g'",
    "rfair_group_metrics": "'rows', 'g'",
    "rfair_help": "",
    "rfair_item_fairness": "'rows', 'g'",
    "rfair_metrics": "'rows', 'g'",
    "rfair_perceived": "'rows', 'g'",
    "rfair_query_fairness": "'rows', 'g', 'rows'",
    "rfair_rank_items": "'rows', 'g'",
    "rfair_ranking": "'own', 'stars'",
    "rfair_rerank": "'rows', 'g', 'rows'",
    "rfair_summary": "'rows', 'g'",
    "rfair_wre_pairs": "'rows', 'g'",
}


def _function(name, function):
    yield name
    parameters = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for number, each in enumerate(parameters, 1):
        place = "" if each.kind == each.KEYWORD_ONLY else f" (argument {number})"
        default = "" if each.default is each.empty else f" = {each.default!r}"
        yield f"{name}: {each.name}{place}{default}"


def _python():
    for name in rfair_sql.__all__:
        value = getattr(rfair_sql, name)
        yield from _function(name, value) if inspect.isfunction(value) else [name]
    for owner in (
        rfair_sql.Audit,
        rfair_sql.Findings,
        rfair_sql.Answer,
        rfair_sql.Reranking,
        Charts,
    ):
        for name in sorted({*dir(owner), *typing.get_type_hints(owner)}):
            value, full_name = getattr(owner, name, None), f"{owner.__name__}.{name}"
            if not name.startswith("_"):
                yield from _function(full_name, value) if inspect.isfunction(value) else [full_name]
    for name in sorted(fairranktune.__all__):
        if inspect.isfunction(value := getattr(fairranktune, name)):
            yield from _function(f"fairranktune.{name}", value)


def _spark():
    """Read from the source, as PySpark is an extra. Defaults are recorded by their first names."""
    names = {"attention": "ATTENTION", "item_attention": "ATTENTION"}
    names |= {
        n: n.upper() for n in ("max_groups", "alpha", "min_effect", "min_reviews", "memory_limit")
    }
    for node in ast.parse((ROOT / "rfair_sql/spark/__init__.py").read_text()).body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            yield f"spark.{node.name}"
            for number, each in enumerate(node.args.args, 1):
                yield f"spark.{node.name}: {each.arg} (argument {number})"
            pairs = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
            defaults = {each.arg: ast.unparse(default) for each, default in pairs}
            if rest := node.args.kwarg:
                group = declared(getattr(spark, rest.annotation.slice.id))
                defaults |= {name: repr(each.default) for name, each in group.items()}
            for name, default in defaults.items():
                yield f"spark.{node.name}: {name} = {names.get(name, default)}"


def _sql():
    with duckdb.connect() as connection:
        rfair_sql.install(connection)
        connection.execute("""CREATE TABLE rows AS
            SELECT 'q' AS query, 1 AS item_id, 1 AS ranking_id,
                1 AS candidate_id, 1 AS position, 1 AS g""")
        connection.execute("CREATE TABLE own AS SELECT 1 AS item_id, 1 AS position, 1 AS stars")
        for name, text in sorted(templates.macros().items()):
            if name.startswith("_"):
                continue
            yield name
            header = re.search(rf"(?s)MACRO {name}\((.*?)\)\s+AS\s", text)
            parameters = re.findall(r"""\s*"?(\w+)"?(?:\s*:=\s*('[^']*'|[^,\s]+))?""", header[1])
            for number, (parameter, default) in enumerate(parameters, 1):
                yield f"{name}: {parameter} (argument {number})" + (default and f" = {default}")
            if text[header.end() :].lstrip().startswith("TABLE"):
                columns = connection.execute(f"DESCRIBE FROM {name}({CALLS[name]})").fetchall()
                own = 3 if name == "rfair_rerank" else None  # The source's columns follow.
                for number, (column, type_, *_) in enumerate(columns[:own], 1):
                    yield f"{name}: {column} (column {number}) {type_}"


def _commands(name, command):
    yield name
    for parameter in command.params:
        for flag in (*parameter.opts, *parameter.secondary_opts):
            if flag.startswith("--"):
                value = parameter.default
                shown = f"{value:g}" if isinstance(value, float) else repr(value)
                default = "" if value is None else f" = {shown}"
                yield f"{name}: {flag}{default}"
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {child}", subcommand)


def lines():
    return [*_python(), *_spark(), *_sql(), *_commands("rfair", typer.main.get_command(app))]


def names():
    """Every name that a user types or reads, but for the arguments that FairRankTune documents."""
    owners_and_members = (line.partition(": ") for line in lines())
    return sorted(
        {
            member.split()[0] if member else owner.rpartition(".")[2]
            for owner, _, member in owners_and_members
            if not (member and owner.startswith("fairranktune."))
        }
    )


if __name__ == "__main__":
    print(*lines(), sep="\n")
