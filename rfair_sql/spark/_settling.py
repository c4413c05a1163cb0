"""What no task can tell from its own lists, and so is found in a pass before the first."""

import pyarrow as pa

from rfair_sql._base.quoting import identifier
from rfair_sql._catalog.copies import unordered
from rfair_sql._db import templates
from rfair_sql.spark._reviews import Reviews
from rfair_sql.spark._tasks import Step, run_step

SETTLED = "_rfair_settled"


def settled(reviews: Reviews) -> pa.Table | None:
    """The table that `_rfair_ranking_sql` takes as `settled`, if it has a use for one."""
    ranking = reviews.ranking
    key = ranking.recorded_key
    recorded = ranking.layout.position_column or (key and identifier(key))
    if not (recorded or ranking.layout.adopts_reviewer):
        return None
    record = "(SELECT _rfair_record FROM _rfair_record)" if recorded else "{'item': ''}"
    rows = unordered(
        ranking, position_column=recorded, carried={"record": record}, distinct_keys=True
    )
    step = Step({SETTLED: templates.render("spark/settled.sql", reviews=rows)}, reviews.unpacked)
    found = run_step(step, reviews.inputs(None), memory_limit=reviews.tables.memory_limit)
    table: pa.Table = found[SETTLED].distinct().toArrow()
    return table
