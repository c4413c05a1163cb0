"""SQL that gives a measurement's table in the stock shell, on the saved database."""

import re

from rfair_sql._base.quoting import call, identifier, literal, printable
from rfair_sql._base.urls import without_credentials
from rfair_sql._catalog.ranked_view import ranked_view
from rfair_sql._expressions.expression import Expression
from rfair_sql._io.formulas import unguarded_sql
from rfair_sql._options.declaring import declared
from rfair_sql._options.measuring import LEVELS
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import fetching
from rfair_sql._resolve import totals


def shell_sql(measurement: Measurement, level: str) -> str:
    method, taken = LEVELS[level]
    given = dict(measurement.settings)
    options = {
        name: given[name] for name, each in declared(taken).items() if given[name] != each.default
    }
    source, ctes, groups = "rfair_ranked", [], measurement.groups
    ranking, layout = measurement.ranking, measurement.layout
    slice_by = options.get("slice_by")
    typed = ranking.typed(str(slice_by)) if slice_by else None
    is_stored = all(group in measurement.catalog.groups for group in groups)
    # A view in the order of the rows no longer knows its ties.
    has_ties = layout.ties == "source_row" or measurement.catalog.dataset.layout.ties == "share"
    if is_stored and has_ties and not _is_hidden(measurement, typed):
        if typed and "items" in ranking.sides([], {"slice_by": typed}):
            options |= {"items": "rfair_items", "items_key": layout.items_key}
        slice_by = typed
    else:
        source, slice_by = "ranked", typed and "rfair_slice"
        ctes.append(f"ranked AS ({ranked_view(ranking, groups, slice_by=typed)})")
    columns = {
        "slice_by": slice_by,
        "snapshot": layout.snapshot and "snapshot",
        "exposure": measurement.catalog.dataset.has_exposure and "exposure",
    }
    options |= {name: column for name, column in columns.items() if column}
    if measurement.request.has_totals and level in ("summary", "depth"):
        ctes.append(f"totals AS ({totals.labelled(measurement.request)})")
        options["totals"] = "totals"
    group_by = [
        name if name.isidentifier() else f"{identifier(column)} AS {identifier(name)}"
        for column in (group.name for group in groups)
        for name in [fetching.label(measurement, column) if "alpha" in declared(taken) else column]
    ]
    arguments: list[object] = [source, group_by[0] if len(group_by) == 1 else group_by]
    if level != "item" and measurement.searches:
        queries, cte = _queries(measurement)
        ctes += cte
        if level == "query":
            arguments.append(queries)
        else:
            options = {"queries": queries} | options
    opening = f"WITH {', '.join(ctes)}\n" if ctes else ""
    return printable(f"{opening}FROM {call(f'rfair_{method}', *arguments, **options)};")


def _is_hidden(measurement: Measurement, sql: str | None) -> bool:
    """Whether it reads a reviewer's column, or one whose name `rfair_ranked` gives to another."""
    if sql is None:
        return False
    taken = {"item_id", "position", "utility", "reviewer_id", "snapshot", "exposure"}
    taken |= {"tie_first", "tie_last"}
    taken |= {group.name.lower() for group in measurement.catalog.groups}
    named = {part for mention in Expression(sql).mentions for part in mention.path}
    # A group that is named after its expression would make that expression ambiguous.
    named |= {name for name in taken if not name.isidentifier() and name in sql.lower()}
    uses_reviewers = "reviewers" in measurement.ranking.sides([], {"slice_by": sql})
    return uses_reviewers or bool(named & taken)


def _queries(measurement: Measurement) -> tuple[str, list[str]]:
    """The `queries` argument, and the CTE that it needs, if any."""
    log, names = measurement.searches.log, measurement.searches.names
    log = without_credentials(log) if isinstance(log, str) else log
    if isinstance(log, str) and re.search(r"(?i)\.[ct]sv(\.gz|\.zst)?$", log):
        as_text = "types := {'query': 'VARCHAR', 'item_id': 'VARCHAR'}"
        ids = ", ".join(f"{unguarded_sql(name)} AS {name}" for name in ("query", "item_id"))
        rows = f"SELECT * REPLACE ({ids}) FROM read_csv({literal(log)}, {as_text})"
        return "logged", [f"logged AS ({rows})"]
    if log is not None:
        return log if isinstance(log, str) else "your_query_log", []
    if set(names) == {query.name for query in measurement.catalog.queries}:
        return "rfair_queries", []
    return "chosen", [f"chosen AS (FROM rfair_queries WHERE query IN {literal(names)})"]
