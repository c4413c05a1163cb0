"""The public names, read from each interface itself."""

import inspect
import re
import typing
from functools import cache
from importlib import import_module
from importlib.util import find_spec

import typer.main

import rfair_sql
from rfair_sql import fairranktune
from rfair_sql._audit.charts import Charts
from rfair_sql._cli import app
from rfair_sql._db import templates
from tests.support import with_macros

HAS_SPARK = find_spec("pyspark") is not None
# The required arguments of each table macro.
CALLS = {
    "rfair_check": "'rows'",
    "rfair_compare": "'rows', 'g', 'item_id', 1",
    "rfair_compare_runs": "'rows', 'g', 'item_id', 1",
    "rfair_discover": "'rows', 'g'",
    "rfair_estimate": "'rows', 'sample', 'g'",
    "rfair_explain": "'rows', 'g', 'g'",
    "rfair_exposures": "'rows', 'g'",
    "rfair_group_metrics": "'rows', 'g'",
    "rfair_help": "",
    "rfair_item_fairness": "'rows', 'g'",
    "rfair_metrics": "'rows', 'g'",
    "rfair_perceived": "'rows', 'g'",
    "rfair_profile": "'rows', 'g'",
    "rfair_query_fairness": "'rows', 'g', 'rows'",
    "rfair_rank_items": "'rows', 'g'",
    "rfair_ranking": "'own', 'stars'",
    "rfair_rerank": "'rows', 'g', 'rows'",
    "rfair_sample": "'own', 1",
    "rfair_summary": "'rows', 'g'",
    "rfair_wre_pairs": "'rows', 'g'",
}


def members(owner):
    """The public attributes of a module or a class."""
    if inspect.ismodule(owner):
        return {name: getattr(owner, name) for name in owner.__all__}
    names = {*dir(owner), *typing.get_type_hints(owner)}
    return {name: getattr(owner, name, None) for name in names if not name.startswith("_")}


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return {
        each.name: each.default
        for each in found
        if each.name != "self" and each.kind != each.VAR_KEYWORD
    }


def python():
    """The parameters of each function and method, and none for any other attribute."""
    owners = [rfair_sql, rfair_sql.Audit, rfair_sql.Findings, rfair_sql.Answer, rfair_sql.Reranking]
    owners += [Charts, *([import_module("rfair_sql.spark")] if HAS_SPARK else [])]
    return {
        f"{owner.__name__}.{name}": parameters(value) if inspect.isfunction(value) else {}
        for owner in owners
        for name, value in members(owner).items()
    }


def drop_in():
    return {name for name, value in members(fairranktune).items() if inspect.isfunction(value)}


@cache
def macros():
    """The parameters of each public macro, and its columns."""
    found = {}
    with with_macros() as connection:
        connection.execute("""CREATE TABLE rows AS
            SELECT 'q' AS query, 1 AS item_id, 1 AS ranking_id,
                1 AS candidate_id, 1 AS position, 1 AS g""")
        connection.execute("CREATE TABLE own AS SELECT 1 AS item_id, 1 AS position, 1 AS stars")
        connection.execute("CREATE TABLE sample AS FROM rfair_sample('rows', 1)")
        for name, text in templates.macros().items():
            if name.startswith("_"):
                continue
            header = re.search(rf"(?s)MACRO {name}\((.*?)\)\s+AS\s+(TABLE)?", text)
            found[name] = re.findall(r"""\s*"?(\w+)"?(?:\s*:=\s*(?:'[^']*'|[^,\s]+))?""", header[1])
            if header[2]:
                columns = connection.sql(f"FROM {name}({CALLS[name]})").columns
                # The source's own columns follow those of rfair_rerank.
                found[name] += columns[: 3 if name == "rfair_rerank" else None]
    return found


def commands(name="rfair", command=None):
    """The long flags of each command."""
    command = command or typer.main.get_command(app)
    flags = [flag for each in command.params for flag in (*each.opts, *each.secondary_opts)]
    found = {name: [flag for flag in flags if flag.startswith("--")]}
    for child, subcommand in getattr(command, "commands", {}).items():
        found |= commands(f"{name} {child}", subcommand)
    return found


def names():
    """Every name that a user types or reads, but for the arguments that FairRankTune documents."""
    found = drop_in()
    for owner, parts in (python() | macros() | commands()).items():
        found |= {owner.rpartition(".")[2], *parts}
    return found
