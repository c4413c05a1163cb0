"""Prints a command's options in sections, the common ones first."""

from typing import Any

from typer.core import TyperCommand

from rfair_sql._cli.infer import INFER_PARAMETERS
from rfair_sql._options.declaring import declared
from rfair_sql._options.loading import (
    LayoutOptions,
    LimitOptions,
    ReadOptions,
    SearchOptions,
    SourceOptions,
    WriteOptions,
)
from rfair_sql._options.measuring import TestOptions, WeightOptions

_COMMON, _OWN = "Common options", "What to measure"
# An option goes into the first section that names it, or else into `_OWN`.
_SECTIONS = {
    _COMMON: [
        *("group_by", "attribute", "order_by", "item_id", "reviewers", "items", "preset"),
        *("query", "top_k", "report", "output", "help"),
    ],
    _OWN: [],
    "Tests and gates": [*declared(TestOptions), "fail_on_disparity", "require_parity"],
    "Columns of the reviews": [*declared(LayoutOptions)],
    "Queries": [*declared(SearchOptions), "queries", *declared(WeightOptions), "normalize"],
    "Impressions and published totals": [*declared(SourceOptions)],
    "Untidy files": [*declared(ReadOptions)],
    "Inferred groups": INFER_PARAMETERS,
    "Output and saving": [*declared(WriteOptions), "show_sql", "db", "config", "save_config"],
    "Resources": [*declared(LimitOptions), "engine", "master"],
}


class SectionedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        left = {str(each.name): each for each in self.get_params(ctx)}
        first = [n for n, each in left.items() if each.required or each.param_type_name != "option"]
        sections = {
            title: [left.pop(name) for name in dict.fromkeys(names) if name in left]
            for title, names in (_SECTIONS | {_COMMON: first + _SECTIONS[_COMMON]}).items()
        }
        for title, parameters in (sections | {_OWN: list(left.values())}).items():
            if records := [each for p in parameters if (each := p.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(records)
