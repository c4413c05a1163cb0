"""Reads a heavy column that was left out at first, once an expression names it."""

from dataclasses import replace
from pathlib import Path

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import identifier
from rfair_sql._db.engine import Engine, scratch_name
from rfair_sql._io.locations.archives import read_again
from rfair_sql._io.reading import Reading, Request
from rfair_sql._io.relation import in_order


def read_unread(engine: Engine, name: str, reading: Reading, named: list[str]) -> bool:
    """Adds unread columns to the table `name`. Returns whether it lacked any of them."""
    role = name.rpartition("_")[2]
    present = engine.columns(f"FROM {name}")
    if not (wanted := [each for each in named if each not in present]):
        return False
    if reading.stamps != stamps(reading.paths):
        raise RFairError(
            f"The column '{wanted[0]}' was left unread, and {reading.origin} has moved or changed "
            "since. Load the data again."
        )
    again = scratch_name("again")
    needed = {each.lower() for each in (*wanted, *reading.keys, "source_row")}
    others = [each for each in (*present, *reading.unread) if each.lower() not in needed]
    request = Request(again, reading.keys, unread=others, with_filename=False)
    # A preset may have merged the items or reviewers, and numbered them anew.
    key = "source_row" if role == "reviews" else identifier(reading.keys[0])
    added = ", ".join(f"added.{identifier(each)}" for each in wanted)
    with engine.transaction(), in_order(engine):
        read_again(engine, request, replace(reading, warnings=[], unread=[]))
        if role != "reviews":
            engine.run(
                f"DELETE FROM {again} WHERE source_row NOT IN "
                f"(SELECT min(source_row) FROM {again} GROUP BY {key})"
            )
        engine.run(
            f"CREATE OR REPLACE TABLE {name} AS SELECT loaded.*, {added} "
            f"FROM {name} AS loaded LEFT JOIN {again} AS added USING ({key})"
        )
        engine.drop(again)
    return True


def stamps(paths: list[str]) -> list[list[int]]:
    """The size and time of change of each file that is there."""
    found = [Path(path).stat() for path in paths if Path(path).exists()]
    return [[each.st_size, each.st_mtime_ns] for each in found]
