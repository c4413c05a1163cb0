"""Settles the options of the flat metrics, and puts the tables that they name in the database."""

import os
import re
from pathlib import Path
from typing import Any

from rfair_sql._base.checks import checked_shares
from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import call, identifier
from rfair_sql._base.words import label_of
from rfair_sql._catalog.loading.preparing import id_columns
from rfair_sql._db.engine import NUMBER_TYPE
from rfair_sql._db.scratch import Scratch
from rfair_sql._expressions.attribution import require_valid
from rfair_sql._expressions.expression import Expression, as_expression, split_alias
from rfair_sql._io import find_table, readable
from rfair_sql._io.formats.run_tables import NAMES, column_for
from rfair_sql._io.formats.trec import TrecFiles
from rfair_sql._io.locations.paths import format_of
from rfair_sql._options.declaring import picked
from rfair_sql._options.flat import MetricOptions
from rfair_sql._options.loading import Source
from rfair_sql._options.measuring import GroupBy
from rfair_sql._resolve.request import Request

_JUDGED = ["query_id", "candidate_id", "utility"]

_NO_GROUPING: dict[str, Any] = {"": None}

_Arguments = dict[str, Any]


class FlatRequest:
    """The arguments of the macros, as tables that last as long as `scratch`."""

    def __init__(self, request: Request, group_by: GroupBy | None, scratch: Scratch) -> None:
        self._request, self._scratch, self._engine = request, scratch, scratch.engine
        settings = request.settings
        has_snapshots = request.ranking.layout.snapshot is not None
        self.ranking_id = "concat(item_id, ' ', snapshot)" if has_snapshots else "item_id"
        self.options: _Arguments = picked(MetricOptions, settings) | {
            "ranking_id": self.ranking_id,
            "candidate_id": None,
            "query_id": None,
            "clicks": settings["clicks"] and "clicks",
            "slice_by": settings["slice_by"] and "slice_by",
        }
        if (target := settings["target"]) is not None:
            shares = checked_shares("target", target)
            self.options["target"] = {label_of(group): share for group, share in shares.items()}
        if settings["judgments"] is not None:
            self.options["judgments"] = self._judgments(settings["judgments"])
        if settings["candidates"] is None:
            self.groupings = self._own_groupings()
        else:
            names = group_by or [group.name for group in request.catalog.groups]
            self.groupings = self._pool_groupings(settings["candidates"], names)
        self.is_one = len(self.groupings) == 1 and (isinstance(group_by, str) or not group_by)
        self.baseline = settings.get("baseline")
        if self.baseline is not None and len(self.groupings) > 1:  # Holm's would span too few.
            raise RFairError("compare_runs takes one grouping at a time. Name it in group_by.")

    def _own_groupings(self) -> dict[str, tuple[str | None, _Arguments]]:
        """By name, each grouping's column and its own options."""
        groups = self._request.groups
        for group in groups:
            group.require_labels("These metrics count every member.")
        types = self._engine.columns(self._request.ranking.select(groups)) if groups else {}
        for number in range(1, len(groups) + 1):  # Once ranked, a list is a label like any other.
            if (type_ := types[f"_rfair_value_{number}"]).endswith("]"):
                self._engine.run(f"SELECT _rfair_flat_one_group(NULL::{type_})")
        columns = {group.name: f"group_{number}" for number, group in enumerate(groups, 1)}
        return {name: (column, {}) for name, column in (columns or _NO_GROUPING).items()}

    def _pool_groupings(
        self, candidates: Source, group_by: GroupBy
    ) -> dict[str, tuple[str | None, _Arguments]]:
        settings = self._request.settings
        key, membership = settings["candidate_id"] or "candidate_id", settings["membership"]
        source = readable(self._scratch, candidates, "candidates", [key])
        columns = self._engine.columns(f"FROM {source}")

        def checked(option: str, text: object) -> str | None:
            if text is None:
                return None
            sql = f"({as_expression(str(text), columns)}\n)"
            select = f"SELECT {sql} FROM {source} AS candidates"
            require_valid(self._engine, select, {f"The candidates' {option}": str(text)}, columns)
            return sql

        named = dict(map(split_alias, [group_by] if isinstance(group_by, str) else group_by))
        key_sql, weight = checked("id", key), checked("membership", membership)
        groupings = {}
        for name, text in (named or _NO_GROUPING).items():
            rows = call("_rfair_flat_candidates", source, key_sql, checked("group", text), weight)
            pool = self._scratch.table(
                f"SELECT candidate_key AS candidate_id, group_name, weight FROM {rows}"
            )
            own = {"candidates": pool, "membership": weight and "weight"}
            groupings[name] = (text and "group_name", own)
        return groupings

    def _judgments(self, judgments: Source) -> str:
        dataset = self._request.catalog.dataset
        paths: Any = judgments if isinstance(judgments, list | tuple) else [judgments]
        is_table = isinstance(judgments, str) and find_table(self._engine, judgments)
        are_qrels = not is_table and all(_is_qrels(each, dataset.preset) for each in paths)
        settings = self._request.settings
        given = {"query_id": settings["query_id"], "candidate_id": settings["candidate_id"]}
        keys = [
            key for name, own in given.items() for key in [*id_columns(own or name), *NAMES[name]]
        ]
        rows = TrecFiles(paths, "qrels") if are_qrels else judgments
        options = dataset.readings["reviews"].options if are_qrels else None
        source = readable(self._scratch, rows, "judgments", keys, options=options)
        columns = self._engine.columns(f"FROM {source}")
        chosen = _judged_columns(columns, given)
        select = (
            f"FROM (SELECT {', '.join(chosen.values())} FROM {source}) AS _ ({', '.join(_JUDGED)})"
        )
        require_valid(self._engine, select, {"judgments": ", ".join(chosen.values())}, columns)
        return self._scratch.table(select)


def _judged_columns(columns: dict[str, str], given: dict[str, str | None]) -> dict[str, str]:
    """Our own names, else the options that chose the rankings' ids, else other tools' names."""
    known, chosen = set(map(str.lower, columns)), {}
    for name, own in given.items():
        option = Expression(as_expression(own or name, columns))
        fits = option.is_valid and all(each.path[0] in known for each in option.mentions)
        is_given = fits and name not in known
        chosen[name] = (
            f"({option.sql}\n)" if is_given else identifier(column_for(name, columns) or name)
        )
    ids = {each.path[0] for sql in chosen.values() for each in Expression(sql).mentions}
    numbers = [
        name
        for name, type_ in columns.items()
        if NUMBER_TYPE.fullmatch(type_)
        and name.lower() not in {*ids, "source_row"}
        and not re.search("(?i)time|date|^ts$|^rank$|^column\\d|id$", name)
    ]
    only = numbers[0] if len(numbers) == 1 else "utility"
    return chosen | {"utility": identifier(column_for("utility", columns) or only)}


def _is_qrels(source: object, preset: str | None) -> bool:
    """Qrels have no extension of their own: MS MARCO's end in .tsv, and ranx's in .json."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source)
    is_table = format_of(path) not in (None, "zip") and not {".tsv", ".json"} & {*path.suffixes}
    return not is_table and (preset == "trec" or "qrel" in path.name.lower())
