"""A row has one `source_row`, which breaks its ties, at every interface."""

import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError
from tests.support import invoke, read_table, shell

NAMES = ["page1", "page02", "page2", "page10"]


def write(folder, ending, **columns):
    for name in [*NAMES, "_metadata"]:
        rows = pd.DataFrame({"item_id": name, "position": [1, 2], "side": ["x", "y"]} | columns)
        write_to = rows.to_csv if ending == "csv" else rows.to_parquet
        write_to(folder / f"{name}.{ending}", index=False)
    return str(folder / f"*.{ending}")


@pytest.mark.parametrize(("ending", "step"), [("parquet", 10**12), ("csv", 2)])
def test_the_rows_of_a_glob(tmp_path, audit, ending, step):
    files = write(tmp_path, ending)
    wanted = {(name, row, n * step + row) for n, name in enumerate(NAMES) for row in (1, 2)}
    audit.load(files)
    for table in (
        audit.exposures("side").df(),
        read_table(invoke("audit", files, "--group-by=side", "--level=review", "--format=csv")),
        shell(f"{rfair_sql.script()} FROM rfair_exposures('{files}', 'side');"),
    ):
        assert set(zip(table.item_id, table.position, table.source_row, strict=True)) == wanted


def test_a_bad_row_is_named_by_its_file(tmp_path, audit):
    files = write(tmp_path, "parquet")
    bad = pd.DataFrame({"item_id": "a", "position": [1, 0], "side": "x"})
    bad.to_parquet(tmp_path / "page2.parquet")
    with pytest.raises(RFairError, match=r"row 2 .*file 3\b"):
        audit.load(files)
