"""The catalog as `rfair_meta` stores it: a row per key, with JSON as the value.

Each stored key is spelt out here, so that a new attribute changes no database by accident. Any
change to what is stored needs a new `FORMAT_VERSION`, and a step in `_MIGRATIONS`.
"""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from rfair_sql import __version__
from rfair_sql._base.errors import RFairError
from rfair_sql._base.inputs import Input
from rfair_sql._catalog.catalog import Catalog, Dataset, Group, Query
from rfair_sql._catalog.layout import Layout
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine
from rfair_sql._expressions.expression import with_nulls_placed
from rfair_sql._io import Reading
from rfair_sql._options.declaring import filled
from rfair_sql._options.loading import ReadOptions

Stored = dict[str, Any]

FORMAT_VERSION = 3
_COLUMNS = ["key", "value"]
# The rows that say who wrote the others. Their values are plain text.
_HEADER = ("format_version", "written_by", "macros")


def _from_version_1(stored: Stored) -> Stored:
    for reading in stored["dataset"]["readings"].values():
        reading["options"] |= dict.fromkeys(["records", "columns", "delimiter"])
    stored["dataset"] |= dict.fromkeys(["snapshot", "exposure", "review_id", "impressions"])
    return stored


def _from_version_2(stored: Stored) -> Stored:
    dataset = stored["dataset"]
    # Of the presets that were shipped, only Yelp's kept the count of a file of items.
    is_own = dataset["preset"] == "yelp" and dataset["readings"].get("items", {}).get("paths")
    dataset |= {"complete": False, "derives_review_count": bool(dataset["preset"] and not is_own)}
    if order_by := dataset["order_by"]:
        # A lone key such as `rank` closed the gaps between its values, as a second key does now.
        second_key = ", source_row" * _reads_as_recorded(order_by)
        dataset["order_by"] = with_nulls_placed(order_by) + second_key
    # The first reviews were labelled in the order of the rows, and must stay the first.
    is_partly_labelled = any(group["labelled_top_k"] for group in stored["groups"])
    dataset["ties"] = "source_row" if is_partly_labelled else "share"
    dataset |= {"keep_repeats": True, "adopts_reviewer": False, "position_column": None}
    dataset["sources"], dataset["viewer_id"], stored["labelled"] = [], None, {}
    dataset |= dict.fromkeys(["totals", "histogram", "review_count"])
    for group in (each for each in stored["groups"] if each["method"]):
        columns = re.findall(r"(?s)md5_number\(\((.*?)\n\)::VARCHAR\)\), ", group["expression"])
        stored["labelled"].setdefault(group["method"], []).extend(columns)
    return {key: value for key, value in stored.items() if key != "last_top_k"}


def _reads_as_recorded(order_by: str) -> bool:
    """The rule of `_rfair_recorded_key`, a macro that an older database lacks."""
    lone = re.fullmatch(
        r'(?ai)\s*(?:"?reviews"?\.)?(?:"([^"]+)"|([\w ]+?))(\s+asc)?(\s+nulls\s+(first|last))?\s*',
        order_by,
    )
    name = (lone[1] or lone[2]) if lone else ""
    word = r"(?i:(^|[^a-z])(position|rank)([^a-z]|$))|[a-z](Position|Rank)([^a-z]|$)"
    return bool(re.search(word, name)) and not re.search(r"(?i)\sdesc(\s|$)", name)


# By version, what turns its rows into those of the next.
_MIGRATIONS: dict[int, Callable[[Stored], Stored]] = {1: _from_version_1, 2: _from_version_2}


# The stored keys.
_LAYOUT = (
    "item_id reviewer_id items_key reviewers_key order_by utility dedupe "
    "snapshot exposure review_id complete adopts_reviewer position_column ties keep_repeats"
)
_DATASET = (
    "size preset name_column text_column assumptions derives_review_count viewer_id "
    "histogram review_count"
)
_OTHER_READINGS = ("impressions", "totals")
_READING = "origin paths warnings keys unread stamps likely_decimal"
_READ_OPTIONS = "date_format decimal encoding sheet skip_bad_rows copy records columns delimiter"
_SOURCE = "pattern names"
_GROUP = "name expression method labelled_top_k"
_QUERY = "name order_by filter_by near"


def read(engine: Engine) -> Catalog | None:
    """None until something is loaded."""
    meta = _meta(engine)
    if "dataset" not in meta:
        return None
    stored = {key: json.loads(value) for key, value in meta.items() if key not in _HEADER}
    for version in range(int(meta["format_version"]), FORMAT_VERSION):
        stored = _MIGRATIONS[version](stored)
    dataset = stored["dataset"]
    others: dict[str, Any] = {
        role: dataset[role] and _decoded_reading(dataset[role]) for role in _OTHER_READINGS
    }
    return Catalog(
        Dataset(
            layout=Layout(**_only(_LAYOUT, dataset)),
            readings={role: _decoded_reading(each) for role, each in dataset["readings"].items()},
            sources=[Input(each["pattern"], tuple(each["names"])) for each in dataset["sources"]],
            **others,
            **_only(_DATASET, dataset),
        ),
        [Group(**_only(_GROUP, each)) for each in stored["groups"]],
        [Query(**_only(_QUERY, each)) for each in stored["queries"]],
        stored["labelled"],
    )


def write(engine: Engine, catalog: Catalog) -> None:
    dataset = _only(_LAYOUT, vars(catalog.dataset.layout)) | _only(_DATASET, vars(catalog.dataset))
    readings = catalog.dataset.readings
    dataset["readings"] = {role: _encoded_reading(each) for role, each in readings.items()}
    for role in _OTHER_READINGS:
        dataset[role] = (other := getattr(catalog.dataset, role)) and _encoded_reading(other)
    dataset["sources"] = [_only(_SOURCE, vars(each)) for each in catalog.dataset.sources]
    stored = {
        "dataset": dataset,
        "labelled": catalog.labelled,
        "groups": [_only(_GROUP, vars(each)) for each in catalog.groups],
        "queries": [_only(_QUERY, vars(each)) for each in catalog.queries],
    }
    meta = dict(zip(_HEADER, [str(FORMAT_VERSION), __version__, templates.digest()], strict=True))
    meta |= {key: json.dumps(value, ensure_ascii=False) for key, value in stored.items()}
    engine.run(
        "CREATE OR REPLACE TABLE rfair_meta AS SELECT unnest(?) AS key, unnest(?) AS value",
        [list(meta), list(meta.values())],
    )


def require_known_format(engine: Engine) -> None:
    _meta(engine)


def is_outdated(engine: Engine) -> bool:
    """Whether other macros than these wrote the database. Raises if its format is too new."""
    meta = _meta(engine)
    return "dataset" in meta and meta.get("macros") != templates.digest()


def _only(keys: str, values: Mapping[str, Any]) -> Stored:
    return {key: values[key] for key in keys.split()}


def _encoded_reading(reading: Reading) -> Stored:
    return _only(_READING, vars(reading)) | {"options": _only(_READ_OPTIONS, reading.options)}


def _decoded_reading(stored: Stored) -> Reading:
    options = filled(ReadOptions, _only(_READ_OPTIONS, stored["options"]))
    return Reading(**_only(_READING, stored), options=options)


def _meta(engine: Engine) -> dict[str, str]:
    if engine.kind_of("rfair_meta") is None or list(engine.columns("FROM rfair_meta")) != _COLUMNS:
        return {}
    meta = dict(engine.rows("SELECT key, value FROM rfair_meta"))
    if int(meta.get("format_version", FORMAT_VERSION)) > FORMAT_VERSION:
        raise RFairError(
            f"This database has format version {meta['format_version']}, and rfair-sql "
            f"{__version__} reads up to version {FORMAT_VERSION}. Upgrade rfair-sql to open it."
        )
    return meta
