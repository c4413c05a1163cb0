"""The state that every method of `Audit` works on."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from duckdb import DuckDBPyRelation

from rfair_sql._base.errors import RFairError
from rfair_sql._base.inputs import Input
from rfair_sql._base.messages import NOTES, warn
from rfair_sql._base.steps import Spelling
from rfair_sql._base.words import harmless
from rfair_sql._catalog import codec
from rfair_sql._catalog.catalog import Catalog
from rfair_sql._catalog.sources import Sources
from rfair_sql._db.engine import Engine
from rfair_sql._db.scratch import Scratch
from rfair_sql._db.udfs import Udfs
from rfair_sql._infer.inference import Inferred
from rfair_sql._io import reach
from rfair_sql._options.measuring import GroupBy
from rfair_sql._pipeline.cache import Cache
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report.text.answers import Answer
from rfair_sql._resolve.request import resolve
from rfair_sql._resolve.searches import Queries, Searches
from rfair_sql._resolve.settings import Settings

_STORED_VIEWS = ("rfair_ranked", "rfair_items", "rfair_reviewers", "rfair_queries")


class Session:
    def __init__(self, engine: Engine, *, owns_connection: bool, macros_are_stored: bool) -> None:
        self._engine = engine
        self._udfs, self._cache = Udfs(engine), Cache(engine, owns_connection=owns_connection)
        self._owns_connection, self._macros_are_stored = owns_connection, macros_are_stored
        self._warned: set[str] = set()
        self._answers: dict[str, Answer] = {}
        self._baselines: dict[str, str] = {}
        """The run that each table of `compare_runs` has no row for, by the table's name."""
        self._spelling: Spelling | None = None
        """Writes next steps, if they are not for Python."""
        self._has_added_queries = False
        self._after_commit: list[Callable[[], None]] = []
        self._sources = Sources(engine)
        """What methods have read since `load`."""

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Makes the block's changes all or none. `infer_group` labels only once it has ended."""
        if self._engine.in_transaction:
            yield
            return
        self._after_commit = []
        with self._cache.own_write(), self._engine.transaction():
            if not self._macros_are_stored:
                self._engine.create_macros(temporary=False)
            yield
        self._macros_are_stored = True
        for step in self._after_commit:
            step()

    @property
    def _loaded(self) -> Catalog | None:
        """Read afresh each time, so that it is right after a rollback too."""
        return codec.read(self._engine)

    @property
    def _catalog(self) -> Catalog:
        if (catalog := self._loaded) is None:
            raise RFairError("No reviews are loaded. Call load first.")
        return catalog

    @contextmanager
    def _measure(
        self, group_by: GroupBy | None, settings: Settings, queries: Queries = (), **needs: bool
    ) -> Iterator[Measurement]:
        """As `_measurement`, and then warns of what the checks found."""
        with self._measurement(group_by, settings, queries, **needs) as measurement:
            yield measurement
            self._warn(measurement.catalog.dataset.warnings + measurement.warnings())

    @contextmanager
    def _measurement(
        self, group_by: GroupBy | None, settings: Settings, queries: Queries = (), **needs: bool
    ) -> Iterator[Measurement]:
        """Resolves a method's arguments. `needs` are the keywords of `resolve`."""
        engine = self._engine
        with engine.our_settings(), Scratch(engine) as scratch:
            catalog = self._catalog
            reach(engine, catalog.dataset.paths)
            searches = Searches.of(engine, catalog, queries).opened(catalog, settings, scratch)
            self._note_sources(group_by, settings, searches)
            request = resolve(engine, catalog, group_by, searches, settings, **needs)
            with self._cache.call(catalog.dataset.paths):
                yield Measurement(request, self._cache, scratch)

    def _note_sources(
        self, group_by: GroupBy | None, settings: Settings, searches: Searches
    ) -> None:
        self._sources.add(searches.log, settings.get("candidates"), settings.get("judgments"))
        self._sources.add_sql(group_by, *settings.values())

    def _files_read(self, *others: object) -> list[Input]:
        """All that no output may replace or join: what was loaded, what methods read, and these."""
        engine, catalog = self._engine, self._loaded
        every = Sources(engine, [*self._sources.paths], {*self._sources.sql, *_STORED_VIEWS})
        every.add(*others, *engine.files())
        return [*every.inputs(), *(catalog.dataset.files if catalog else [])]

    def _stage(
        self, stage: str, group_by: GroupBy | None, settings: Settings, queries: Queries = ()
    ) -> DuckDBPyRelation:
        with self._measure(group_by, settings, queries) as measurement:
            return self._engine.keep(measurement.select(stage))

    def _tell(self, inferred: Inferred) -> None:
        NOTES.info("%s", harmless(inferred.note))
        self._warn(inferred.warnings)

    def _warn(self, messages: Iterable[str]) -> None:
        for message in messages:
            if message not in self._warned:
                self._warned.add(message)
                warn(message)
