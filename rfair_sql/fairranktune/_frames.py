"""Reads FairRankTune's inputs: a frame with a ranking in each column, and a dict of groups."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfair_sql._base.errors import RFairError
from rfair_sql._generate.ranktune import Integers

ItemGroups = Mapping[Any, Any]


class Pool:
    """The items of `item_group_dict`, with the code of each one's group in sorted `names`."""

    def __init__(self, item_group_dict: ItemGroups, ranked: Iterable[Any] = ()) -> None:
        if isinstance(item_group_dict, pd.Series):
            item_group_dict = item_group_dict.to_dict()
        item_group_dict = with_defaults(item_group_dict, ranked)
        if not isinstance(item_group_dict, Mapping) or not item_group_dict:
            raise RFairError("item_group_dict must be a dict from each item to its group.")
        self.items: pd.Index[Any] = pd.Index(_objects(item_group_dict), copy=False).infer_objects()
        self.groups, names = pd.factorize(_objects(item_group_dict.values()), sort=True)
        self.names = pd.Index(names).infer_objects().to_numpy()
        if self.groups.min() < 0:
            raise _no_group(self.items[int(self.groups.argmin())])


class Rankings:
    """The columns of a frame end to end, without the empty cells that pad the shorter ones."""

    def __init__(self, frame: pd.DataFrame) -> None:
        columns = _columns("The rankings", frame)
        self._labels = list(frame.columns)
        self._filled = [column.notna().to_numpy() for column in columns]
        ranked = [c if f.all() else c[f] for c, f in zip(columns, self._filled, strict=True)]
        lengths = [len(column) for column in ranked]
        if not any(lengths):
            raise RFairError("The rankings are empty. Give a ranking of items in each column.")
        self.count = len(columns)
        self.items = pd.Index(pd.concat([column for column in ranked if len(column)]))
        self.offsets = np.cumsum([0, *lengths])
        self.ranking_ids = np.repeat(np.arange(self.count, dtype=np.int32), lengths)
        self.positions = np.concatenate([np.arange(1, length + 1) for length in lengths])

    def groups(self, pool: Pool) -> Integers:
        """The code of each row's group."""
        places = pool.items.get_indexer(self.items)
        if places.min() < 0:
            raise _no_group(self.items[places.argmin()])
        self._refuse_repeats(places)
        return np.asarray(pool.groups[places])

    def item_codes(self) -> Integers:
        """A whole number for each row's item."""
        codes = self.items.to_numpy() if self.items.dtype.kind == "i" else self.items.factorize()[0]
        self._refuse_repeats(codes)
        return np.asarray(codes)

    def cells(self, option: str, frame: pd.DataFrame) -> list["pd.Series[Any]"]:
        """For each ranking, the cells of another frame that stand beside its items."""
        columns = _columns(option, frame)
        if len(columns) < self.count:
            raise RFairError(f"{option} needs a column for each of the {self.count} rankings.")
        found = []
        for column, filled in zip(columns, self._filled, strict=False):
            cells = column.reset_index(drop=True).reindex(range(len(filled)))
            found.append(cells if filled.all() else cells[filled])
        return found

    def numbers(self, option: str, frame: pd.DataFrame) -> NDArray[np.float64]:
        """Each row's number, from the same cell of another frame."""
        columns = self.cells(option, frame)
        try:
            numbers = np.concatenate([c.to_numpy(np.float64, na_value=np.nan) for c in columns])
        except (TypeError, ValueError) as error:
            raise RFairError(f"{option} must hold numbers: {error}.") from error
        if (missing := np.isnan(numbers)).any():
            raise RFairError(f"{option} has no value for {self._describe(missing.argmax())}.")
        return numbers

    def fractions(self, option: str, frame: pd.DataFrame) -> NDArray[np.float64]:
        numbers = self.numbers(option, frame)
        if (outside := (numbers < 0) | (numbers > 1)).any():
            row = outside.argmax()
            raise RFairError(
                f"{option} must be from 0 to 1, but is {numbers[row]} for {self._describe(row)}. "
                "Scale it first."
            )
        return numbers

    def _refuse_repeats(self, codes: Integers) -> None:
        for start, end in zip(self.offsets, self.offsets[1:], strict=False):
            if not np.diff(np.sort(codes[start:end])).all():
                row = start + pd.Index(codes[start:end]).duplicated().argmax()
                raise RFairError(f"An item is ranked twice: {self._describe(row)}. Keep one.")

    def _describe(self, row: np.intp) -> str:
        ranking = self._labels[self.ranking_ids[row]]
        return f"item '{self.items[row]}' at position {self.positions[row]} of ranking {ranking}"


def with_defaults(given: Any, keys: Iterable[Any]) -> Any:
    """A mapping with what it supplies for missing keys, if it does so, as a `defaultdict` does."""
    if not hasattr(given, "__missing__"):
        return given
    supplied = {}
    for key in dict.fromkeys(keys):
        with suppress(KeyError):
            supplied[key] = given[key]
    return dict(given) | supplied


def _objects(values: Collection[Any]) -> NDArray[np.object_]:
    return np.fromiter(values, dtype=object, count=len(values))


def _columns(option: str, frame: pd.DataFrame) -> list["pd.Series[Any]"]:
    if not isinstance(frame, pd.DataFrame):
        raise RFairError(f"{option} must be a pandas DataFrame, with a column for each ranking.")
    return [column for _, column in frame.items()]


def _no_group(item: object) -> RFairError:
    return RFairError(f"Item '{item}' has no group. Give it one in item_group_dict.")
