"""`rfair demo`."""

import filecmp
import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Context

import rfair_sql
from rfair_sql._base.errors import RFairError
from rfair_sql._base.files import whole_file
from rfair_sql._base.shipped import shipped
from rfair_sql._cli.command_line import spell_as_commands
from rfair_sql._options.loading import LoadOptions

_TITLE = "Audit of review exposure: a synthetic demo"
_LIFT = "A lift is the attention that a group gets, over what an order blind to groups would give."
_FILES = ("reviews", "items", "reviewers", "weeks")
_GROUPS = ("membership", "device")
_QUERIES = ("stars desc", "price asc")


def demo(
    context: Context,
    folder: Annotated[Path, Argument(help="Where to put the data and the report.")] = Path(
        "rfair-demo"
    ),
) -> None:
    """Audit a small synthetic platform, offline, and write its data and report to a folder."""
    from rfair_sql._audit import findings_and_report, print_as_story

    files = _copy_data(folder)
    loading: LoadOptions = {
        "items": files["items"],
        "reviewers": files["reviewers"],
        "order_by": "date desc",
        "utility": "useful + 1",
    }
    print(f"Synthetic data, in which premium members are favoured and devices are not.\n{_LIFT}")
    with rfair_sql.connect() as opened:
        opened.load(files["reviews"], **loading)
        for group in _GROUPS:
            opened.add_group(group)
        for query in _QUERIES:
            opened.add_query(query)
        typed = {"reviews": files["reviews"], **loading, "query": _QUERIES}
        spell_as_commands(opened, context, _GROUPS, typed)
        report = folder / "report.html"
        findings = findings_and_report(opened, report=report, title=_TITLE)
        print(f"The data and a report with charts are in {folder}. Open {report}\n")
        print_as_story(findings)


def _copy_data(folder: Path) -> dict[str, Path]:
    source = shipped("datasets") / "demo"
    files = {role: folder / f"{role}.parquet" for role in _FILES}
    for path in files.values():
        if path.exists() and not filecmp.cmp(path, source / path.name, shallow=False):
            raise RFairError(f"{path} is not the demo's. Name another folder: rfair demo FOLDER")
    if (folder / "report.html").exists() and not files["reviews"].exists():
        raise RFairError(
            f"{folder} holds another report.html. Name another folder: rfair demo FOLDER"
        )
    folder.mkdir(parents=True, exist_ok=True)
    for path in files.values():
        with whole_file(path) as draft:
            shutil.copyfile(source / path.name, draft)
    return files
