"""Damage that leaves a file readable: it is mended, refused or noted."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import identifier
from rfair_sql._base.words import counted, excerpt
from rfair_sql._db.engine import Engine
from rfair_sql._io.cleaning.column import matches
from rfair_sql._io.reading import DataFile, Reading

# Spreadsheets round from 12 digits on. Below that, as in R's 1e+05, nothing is lost.
_LOST_ID = (
    r"#(NAME\?|REF!|VALUE!|DIV/0!|NUM!|NULL!|N/A)|\d([.,]\d+)?[eE]\+0?(1[1-9]|[2-9]\d|[1-9]\d\d)"
    r"|NULL|null|NaN|nan|N/A"
)
_NEEDED_IDS = ("ranking_id", "query_id", "candidate_id")


def settle_lost_ids(engine: Engine, name: str, reading: Reading) -> None:
    """Spreadsheets turn ids that start with - into #NAME?, and long ones into 1.23E+18."""
    role, keys = name.rpartition("_")[2], {key.lower() for key in reading.keys}
    for key, type_ in engine.columns(f"FROM {name}").items():
        is_key = key.lower() in keys and role != "policy"  # Whose keys are labels.
        if type_ != "VARCHAR" or not (is_key or key.lower().endswith("id")):
            continue
        column = identifier(key)
        is_lost = (
            f"CASE WHEN strlen({column}) < 5 OR {column} < '$' OR contains({column}, '+') "
            f"THEN {matches(column, _LOST_ID)} END"
        )
        ((count, example),) = engine.rows(
            f"SELECT count(*), arg_min({column}, source_row) FROM {name} WHERE {is_lost}"
        )
        if not count:
            continue
        found = (
            f"In {counted(count, 'row')} of {reading.origin}, '{key}' is a value such as "
            f"{excerpt(example)}, which a spreadsheet or export leaves in place of an id."
        )
        is_needed = key.lower() in _NEEDED_IDS or (is_key and _is_main_key(key, role, reading))
        if is_needed and count == 1 and example[0].isalpha():
            continue  # One such word joins nothing together, and may be a name.
        if is_needed and role != "reviewers" and not reading.options["skip_bad_rows"]:
            raise RFairError(f"{found} {_advice(role)}")
        if is_needed:
            engine.run(f"DELETE FROM {name} WHERE {is_lost}")
            found += " Those rows are left out."
        elif is_key:
            engine.run(f"UPDATE {name} SET {column} = NULL WHERE {is_lost}")
            found += " Those ids count as missing."
        reading.warnings.append(found)


def _is_main_key(column: str, role: str, reading: Reading) -> bool:
    """A review needs its list, which the first key names. It can do without the other ids."""
    word = rf"(?i)(?<!\w){re.escape(column)}(?!\w)"
    return role != "reviews" or bool(re.search(word, reading.keys[0]))


def _advice(role: str) -> str:
    advice = "Export the file again with its ids as text"
    if role == "reviews":
        advice += ", or name another column as item_id (--item-id)"
    if role in ("reviews", "items", "impressions"):
        advice += ", or leave such rows out with skip_bad_rows (--skip-bad-rows)"
    return f"{advice}."


def require_distinct_files(
    engine: Engine, name: str, files: Sequence[DataFile], reading: Reading
) -> None:
    """Only a review's own id, or its reviewer's, would show that it is a copy."""
    if len(files) < 2 or not name.endswith("reviews"):
        return
    keys = {key.lower() for key in reading.keys} - {"ranking_id"}
    present = [key for key in engine.columns(f"FROM {name}") if key.lower() in keys]
    if not all(_is_main_key(key, "reviews", reading) for key in present):
        return
    for first, again in _twins(files):
        if engine.rows(f"SELECT 1 FROM {name} WHERE filename::VARCHAR = ? LIMIT 1", [again.label]):
            raise RFairError(
                f"{first.shown} and {again.shown} hold the same rows, which would count twice. "
                "Move one away or, if each file has lists of its own, put filename into item_id: "
                "--item-id \"concat(filename, ' ', item_id)\"."
            )


def _twins(files: Sequence[DataFile]) -> list[tuple[DataFile, DataFile]]:
    """Files with the same bytes. Folders such as year=2020 give them different rows."""
    alike = defaultdict(list)
    for file in files:
        if file.url is None:
            partitions = [part for part in PurePosixPath(file.label).parts[:-1] if "=" in part]
            alike[file.path.stat().st_size, *partitions].append(file)
    twins = []
    for group in (each for each in alike.values() if len(each) > 1):
        seen: dict[bytes, DataFile] = {}
        for file in group:
            with file.path.open("rb") as stream:
                first = seen.setdefault(hashlib.file_digest(stream, "sha256").digest(), file)
            twins += [(first, file)] * (first != file)
    return twins


def nested_reviews(engine: Engine, name: str, reading: Reading) -> list[str]:
    return [
        f"The column '{column}' of {reading.origin} holds lists of records. If those are the "
        "reviews, give the path to them as records (--records)."
        for column, type_ in engine.columns(f"FROM {name}").items()
        if name.endswith("reviews")
        and not reading.options["records"]
        and re.search(r"(?i)reviews", column)
        and re.fullmatch(r"(?s)STRUCT.*\[\]", type_)
    ]


def differing_columns(columns_by_file: Mapping[str, set[str]]) -> list[str]:
    everywhere = set.intersection(*columns_by_file.values())
    partial = sorted(set.union(*columns_by_file.values()) - everywhere)
    if not partial:
        return []
    lacking = next(file for file, columns in columns_by_file.items() if partial[0] not in columns)
    return [
        f"Not all files have the columns {', '.join(map(excerpt, partial[:8]))}"
        f"{', …' * (len(partial) > 8)}. They are empty in the rows of files such as {lacking}."
    ]
