"""A measurement's settings, as the TOML file that `rfair audit --config` takes."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from rfair_sql._base.quoting import identifier
from rfair_sql._base.urls import without_credentials
from rfair_sql._catalog.catalog import Dataset, Group, Query
from rfair_sql._io import Reading
from rfair_sql._options.as_toml import as_toml
from rfair_sql._options.declaring import declared
from rfair_sql._options.loading import LayoutOptions, ReadOptions
from rfair_sql._options.measuring import FindingsOptions
from rfair_sql._pipeline.measurement import Measurement


def config(measurement: Measurement, compare_order: Sequence[str]) -> str:
    """Files are named without their folders. A comment says what no key can."""
    dataset, searches = measurement.catalog.dataset, measurement.searches
    options = _files(dataset) | {"preset": dataset.preset}
    options |= {"histogram": dataset.histogram, "review_count": dataset.review_count}
    options |= changed(LayoutOptions, vars(measurement.layout))
    for key, same in ("items_key", "item_id"), ("reviewers_key", "reviewer_id"):
        if key.removesuffix("_key") not in options or options.get(key) == options.get(same, same):
            options.pop(key, None)
    options |= changed(ReadOptions, dataset.readings["reviews"].options)
    options["group_by"] = [group_text(each) for each in measurement.groups]
    scopes = {(each.filter_by, tuple(each.near or ())) for each in searches.added}
    if len(scopes) == 1:
        ((filter_by, near),) = scopes
        orders = [_order(each) for each in searches.added]
        options |= {"query": orders, "filter_by": filter_by, "near": list(near) or None}
    if isinstance(searches.log, str):
        options["queries"] = file_name(searches.log)
    options |= changed(FindingsOptions, measurement.settings)
    options["compare_order"] = list(compare_order) or None
    remarks = {
        "The reviews were a table. Name their file as reviews.": "reviews" not in options,
        "The log of searches was a table. Name its file as queries.": searches.log is not None
        and "queries" not in options,
        "The queries differ in filter or place, so run this on the --db that holds them, with "
        "no files.": len(scopes) > 1,
        "Add the infer options that made the inferred groups.": any(
            each.method for each in measurement.groups
        ),
    }
    comments = "".join(f"# {text}\n" for text, applies in remarks.items() if applies)
    return comments + as_toml({name: each for name, each in options.items() if each is not None})


def changed(group: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: _plain(value)
        for name, option in declared(group).items()
        if (value := _plain(values.get(name))) not in (None, option.default, option.fallback)
    }


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return re.sub(r'^"(item_id|reviewer_id)"$', r"\1", value)
    if isinstance(value, list | tuple):
        return list(value)
    return value if value is None or type(value) in (bool, int, float) else str(value)


def _files(dataset: Dataset) -> dict[str, Any]:
    named = {role: _names(reading) for role, reading in dataset.inputs.items() if reading.paths}
    return {role: names[0] if len(names) == 1 else names for role, names in named.items()}


def _names(reading: Reading) -> list[str]:
    if re.search(r" and [\d,]+ more$", reading.origin):
        return [PurePath(path).name for path in reading.paths]
    return [file_name(reading.origin)]


def file_name(source: str) -> str:
    """The last part of a path, or a glob from the folder that it searches."""
    parts = PurePath(without_credentials(source)).parts or (".",)
    globs = [max(0, index - 1) for index, part in enumerate(parts) if "*" in part]
    return "/".join(parts[globs[0] if globs else -1 :])


def _order(query: Query) -> str:
    """As it was typed, where the name tells, since the text becomes the query's name again."""
    return query.name if query.name == query.order_by.replace('"', "") else query.order_by


def group_text(group: Group) -> str:
    if group.method or group.expression in (group.name, identifier(group.name)):
        return group.name
    name = group.name if group.name.isidentifier() else identifier(group.name)
    return f"{group.expression} AS {name}"
