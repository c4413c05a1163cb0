"""`rfair demo`."""

import filecmp
import shlex
import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument

import rfair_sql
from rfair_sql._base.errors import RFairError
from rfair_sql._base.files import whole_file
from rfair_sql._base.shipped import shipped

_TITLE = "Audit of review exposure: a synthetic demo"
_FILES = ("reviews", "items", "reviewers", "weeks")
_NEXT = """
The same audit, to vary:
  rfair audit {reviews} --items {items} \\
    --reviewers {reviewers} --order-by "date desc" --utility "useful + 1" \\
    --group-by membership --group-by device --query "stars desc" --query "price asc"

Six weeks of the same platform, with a planted change:
  rfair audit {weeks} --reviewers {reviewers} \\
    --snapshot week --slice-by week --group-by device --top-k 10
"""


def demo(
    folder: Annotated[Path, Argument(help="Where to put the data and the report.")] = Path(
        "rfair-demo"
    ),
) -> None:
    """Audit a small synthetic platform, offline, and write its data and report to a folder."""
    from rfair_sql._audit import findings_and_report

    files = _copy_data(folder)
    print("Synthetic data, in which premium members are favoured and devices are not.\n")
    with rfair_sql.connect() as opened:
        opened.load(
            files["reviews"],
            items=files["items"],
            reviewers=files["reviewers"],
            order_by="date desc",
            utility="useful + 1",
        )
        for group in ("membership", "device"):
            opened.add_group(group)
        for query in ("stars desc", "price asc"):
            opened.add_query(query)
        findings_and_report(opened, report=folder / "report.html", title=_TITLE).show()
    print(_NEXT.format(**{role: shlex.quote(path.as_posix()) for role, path in files.items()}))
    print(f"Open the report: {folder / 'report.html'}")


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
