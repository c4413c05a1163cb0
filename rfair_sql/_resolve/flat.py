"""Settles the options of the flat metrics, and puts the tables that they name in the database."""

import os
from pathlib import Path
from typing import Any

from rfair_sql._base.checks import checked_shares
from rfair_sql._base.quoting import call
from rfair_sql._base.words import label_of
from rfair_sql._db.scratch import Scratch
from rfair_sql._expressions.attribution import require_valid
from rfair_sql._expressions.expression import as_expression, split_alias
from rfair_sql._io import find_table, read_apart
from rfair_sql._io.formats.trec import read_qrels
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
        self.warnings: list[str] = []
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
        source = self._relation(candidates, "candidates", [key])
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
        if not is_table and all(_is_qrels(each, dataset.preset) for each in paths):
            judgments, self.warnings = read_qrels(paths, dataset.readings["reviews"].options)
        source = self._relation(judgments, "judgments", _JUDGED[:2])
        select = f"SELECT {', '.join(_JUDGED)} FROM {source}"
        columns = self._engine.columns(f"FROM {source}")
        require_valid(self._engine, select, {"judgments": " ".join(_JUDGED)}, columns)
        return self._scratch.table(select)

    def _relation(self, source: Source, role: str, keys: list[str]) -> str:
        if isinstance(source, str) and (table := find_table(self._engine, source)):
            return table[0]
        is_file = isinstance(source, str | os.PathLike | list | tuple)
        return self._scratch.frame(read_apart(source, role, keys) if is_file else source)


def _is_qrels(source: object, preset: str | None) -> bool:
    """Qrels have no extension of their own, and MS MARCO's end in .tsv."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source)
    is_table = format_of(path) not in (None, "zip") and ".tsv" not in path.suffixes
    return not is_table and (preset == "trec" or "qrel" in path.name.lower())
