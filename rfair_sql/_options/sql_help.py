"""The rows of `rfair_help`, from the macros' signatures and the options' declarations."""

import re
from collections.abc import Iterator

from rfair_sql._options import in_sql
from rfair_sql._options.declaring import DEPTH, declared
from rfair_sql._options.measuring import QuestionOptions
from rfair_sql._options.reranking import RerankOptions

# What only a macro takes, or takes in another form. By its name, or by the macro's and its own.
_IN_SQL = {
    "source": "The reviews: the name of a table, view or CTE, or a file or glob.",
    "group_by": 'Whom to compare: an expression, optionally "… AS name", or a list of them.',
    "attributes": "What subgroups are made of: expressions on the review, reviewer or item.",
    "rfair_compare_runs.slice_by": "What tells the runs apart.",
    "rfair_compare_runs.baseline": "The run to compare the others with.",
    "size": "About how many reviews to draw.",
    "labels": "The table of rfair_sample, with labels filled in from the top.",
    "rfair_estimate.group_by": "The column of the labels, or an expression on it.",
    "target": "The groups' shares for NDKL, TrecAWRF and Skew, as in MAP {'a': 0.3, 'b': 0.7}.",
    "rfair_rank_items.items": "The items to rank.",
    "rfair_rank_items.item_id": "The key of the items.",
    "rfair_rank_items.order_by": 'Ranks the items, as in "stars desc".',
}
_DECLARED = declared(RerankOptions) | declared(QuestionOptions) | in_sql.OPTIONS
_PARAMETER = re.compile(r"""\s*"?(\w+)"?(?:\s*:=\s*('[^']*'|[^,\s]+))?""")


def rows_of(macro: str, text: str) -> Iterator[tuple[str, str | None, str | None, str]]:
    """Those of one public macro, given its definition."""
    purpose = re.search(r"COMMENT ON MACRO .*? IS '(.*)';", text)
    assert purpose, f"{macro} needs a COMMENT ON MACRO, which says what it gives."
    yield macro, None, None, purpose[1].replace("''", "'") + "."
    signature = re.search(rf"(?s)MACRO {macro}\((.*?)\) AS TABLE", text)
    for name, default in _PARAMETER.findall(signature[1] if signature else ""):
        meaning = _IN_SQL.get(f"{macro}.{name}") or _IN_SQL.get(name) or _DECLARED[name].help
        if name in _DECLARED and (choices := _DECLARED[name].choices):
            meaning += f" One of: {', '.join(choices)}."
        if name in _DECLARED and _DECLARED[name].metavar == DEPTH:
            meaning += " For whole lists, pass 'all'."
        yield macro, name, default or None, meaning
