"""The state that every verb of `Audit` works on."""

import inspect
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rfair_sql._catalog import Catalog
from rfair_sql._engine import Engine
from rfair_sql._errors import RFairError, RFairWarning
from rfair_sql._measurement import GroupBy, Measurement, Queries
from rfair_sql._options import Settings
from rfair_sql._soundness import stamp
from rfair_sql._udfs import Udfs


class Session:
    def __init__(self, engine: Engine, *, macros_are_stored: bool) -> None:
        self._engine = engine
        self._udfs = Udfs(engine)
        self._macros_are_stored = macros_are_stored
        self._warned: set[str] = set()
        self._has_added_queries = False
        # While the items and reviewers keep this stamp, no key repeats and a join needs no guard.
        self._distinct_keys_at: list[object] | None = None

    @property
    def _catalog(self) -> Catalog:
        """Read afresh each time, so that it is right after a rollback too."""
        catalog = Catalog.read(self._engine)
        if catalog is None:
            raise RFairError("No reviews are loaded. Call load first.")
        return catalog

    @contextmanager
    def _change(self) -> Iterator[None]:
        """One transaction, after which the database holds this version's macros."""
        with self._engine.transaction():
            if not self._macros_are_stored:
                self._engine.create_macros(temporary=False)
            yield
        self._macros_are_stored = not self._engine.in_transaction or self._macros_are_stored

    @contextmanager
    def _measure(
        self,
        group_by: GroupBy | None,
        settings: Settings,
        queries: Queries | None = (),
        *,
        thorough: bool = False,
    ) -> Iterator[Measurement]:
        """Ranks once for the block. None means every registered group, or query.

        With `thorough`, a large source gets the costly checks too.
        """
        catalog = self._catalog
        with Measurement(
            self._engine,
            catalog,
            group_by,
            settings,
            queries,
            thorough=thorough,
            distinct_keys=self._distinct_keys_at == stamp(self._engine, catalog.dataset),
        ) as measurement:
            yield measurement
            self._warn(measurement.warnings())

    def _warn(self, messages: Iterable[str]) -> None:
        for message in messages:
            if message not in self._warned:
                self._warned.add(message)
                warnings.warn(message, RFairWarning, stacklevel=_caller_level())


def _caller_level() -> int:
    """How far up the stack the user's own code is, so that a warning points there."""
    level, frame = 0, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith(("rfair_sql.", "contextlib")):
        level, frame = level + 1, frame.f_back
    return level
