"""Counts a log of impressions by review. The counts are kept, and the log is not."""

from rfair_sql._base.errors import RFairError
from rfair_sql._base.words import counted, excerpt
from rfair_sql._catalog.layout import Layout
from rfair_sql._catalog.loading.preparing import id_columns
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine
from rfair_sql._db.progress import progress
from rfair_sql._expressions.attribution import require_valid
from rfair_sql._expressions.expression import as_expression
from rfair_sql._io import Reading, read
from rfair_sql._options.declaring import picked
from rfair_sql._options.loading import VIEWER_COLUMNS, LoadOptions, ReadOptions, Source

TABLE = "rfair_impressions"


def count(
    engine: Engine, log: Source, layout: Layout, options: LoadOptions
) -> tuple[Reading, str | None]:
    """Also returns the SQL for an impression's viewer, if the log names one."""
    if layout.exposure:
        raise RFairError("impressions and exposure both say what readers saw. Give one of them.")
    if not layout.review_id:
        raise RFairError(
            "impressions needs review_id: the review's key in the log and the reviews."
        )
    given = {"review_id": layout.review_id, "snapshot": layout.snapshot}
    keys = {option: engine.expression(sql) for option, sql in given.items() if sql}
    with progress("Counting the impressions"):
        reading = read(
            engine,
            log,
            name="_rfair_log_of_impressions",
            options=picked(ReadOptions, options) | {"copy": False, "sheet": None},
            keys=id_columns(options["review_id"] or "") + id_columns(options["viewer_id"] or ""),
        )
        columns = engine.columns("FROM _rfair_log_of_impressions")
        usual = (name for name in VIEWER_COLUMNS if name in map(str.lower, columns))
        if viewer := options["viewer_id"] or next(usual, None):
            viewer = given["viewer_id"] = as_expression(viewer, columns)
        counts = templates.render(
            "views/impressions.sql", keys=keys, viewer=viewer and engine.expression(viewer)
        )
        named = {f"{option}, in {reading.origin},": sql for option, sql in given.items()}
        require_valid(engine, counts, named, columns)
        engine.run(f"CREATE TABLE {TABLE} AS {counts}")
        engine.drop("_rfair_log_of_impressions")
    rows = "*" if layout.keep_repeats else f"DISTINCT {engine.expression(layout.item_id)}"
    faults = templates.render("views/impression_faults.sql", keys=keys, counted=rows)
    (found,) = engine.records(faults)
    if found["repeated"] is not None:
        raise RFairError(
            f"The review_id {excerpt(found['repeated'])} is on several reviews, so the impressions "
            "cannot be told apart. Make it unique or, if the rows are snapshots, pass snapshot."
        )
    if found["unknown"] == found["total"]:
        raise RFairError(
            f"No impression in {reading.origin} is of one of the reviews. It has ids such as "
            f"{excerpt(found['example'])}, and the reviews such as "
            f"{excerpt(found['own_example'] or 'NULL')}. Check review_id in both."
        )
    if found["unknown"]:
        reading.warnings.append(
            f"{counted(found['unknown'], 'impression')} of {found['total']:,} in {reading.origin} "
            f"match no review, such as {excerpt(found['example'])}. They are left out."
        )
    return reading, viewer
