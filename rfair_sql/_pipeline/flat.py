"""Runs the flat-ranking macros on the lists that an audit has loaded."""

import os

from duckdb import DuckDBPyRelation

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import call, literal
from rfair_sql._options.declaring import picked
from rfair_sql._options.flat import RunOptions
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._resolve.flat import FlatRequest

_BOTH_SIDES = "The rankings and the judgments"


def flat_table(measurement: Measurement, flat: FlatRequest, macro: str) -> DuckDBPyRelation:
    """The macro's rows under each grouping."""
    measurement.table("validated")
    # Otherwise the macro would number the rows, on one thread.
    numbered = f"SELECT *, review_row AS source_row FROM {measurement.table('labelled_reviews')}"
    rankings, selects = measurement.scratch.view(numbered), []
    options, compared = flat.options, []
    if flat.baseline is not None:
        options, compared = picked(RunOptions, options), [options["slice_by"], flat.baseline]
        options["ranking_id"] = flat.ranking_id
    for name, (column, own) in flat.groupings.items():
        named = f"{literal(name)} AS group_by"
        columns = (
            f"slice, {named}, * EXCLUDE (slice)" if flat.options["slice_by"] else f"{named}, *"
        )
        rows = call(macro, rankings, column, *compared, **options | own)
        selects.append(f"SELECT {'*' if flat.is_one else columns} FROM {rows}")
    try:
        return measurement.engine.keep(" UNION ALL ".join(selects))
    except RFairError as error:
        if not str(error).startswith(_BOTH_SIDES):
            raise
        # The macro cannot know the files that they came from.
        reading = measurement.catalog.dataset.readings["reviews"]
        run = reading.origin if reading.paths else "The rankings"
        judgments = measurement.settings["judgments"]
        qrels = judgments if isinstance(judgments, str | os.PathLike) else "the judgments"
        raise RFairError(str(error).replace(_BOTH_SIDES, f"{run} and {qrels}")) from error
