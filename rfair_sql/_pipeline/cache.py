"""What an audit keeps from one method to the next: the ranking, and each stage's latest tables.

Each method stamps the sources anew, and ranks again if the stamp has changed.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from rfair_sql._base.errors import RFairError
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._catalog.steadiness import UnseenError
from rfair_sql._db.engine import Engine
from rfair_sql._db.scratch import Scratch
from rfair_sql._pipeline.coded import CodedRanking
from rfair_sql._resolve.columns import Columns


@dataclass(eq=False)
class _Made:
    scratch: Scratch
    key: object = None
    """All that its rows depend on."""
    name: str = ""
    method: int = 0
    """The number of the last method that used it."""


class Kept:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._scratch = engine, Scratch(engine)
        self._coded: CodedRanking | None = None
        self._stamp: object = None
        self._stages: dict[str, list[_Made]] = {}
        self._is_lent, self._verb = False, 0

    @contextmanager
    def lent(self) -> Iterator[Self | None]:
        """To one method at a time, and to none in a transaction, which a failure would abort."""
        engine = self._engine
        if self._is_lent or engine.in_transaction or engine.is_in_callers_transaction():
            yield None
            return
        self._is_lent, self._verb = True, self._verb + 1
        try:
            yield self
        finally:
            self._is_lent = False
            for stage, tables in self._stages.items():
                self._drop_stage(stage, before=max((each.method for each in tables), default=0))

    def drop(self) -> None:
        self._coded = None
        for stage in self._stages:
            self._drop_stage(stage, before=self._verb + 1)
        self._scratch.close()

    def placed(
        self, ranking: Ranking, wanted: Columns, query_rows: str | None
    ) -> tuple[str, bool] | None:
        """A query for the stage `ranked_reviews`, and whether it has every row that is kept.

        None if nothing can be kept, as after an error. A plain ranking then words it, by item id.
        """
        try:
            coded = self._fresh(ranking, wanted, query_rows)
        except (UnseenError, RFairError):
            self.drop()
            return None
        _, further = coded.difference(query_rows)
        return coded.placed(ranking, wanted, query_rows if further else None), not further

    def stage(self, stage: str, key: object, make: Callable[[Scratch], str]) -> str:
        """The name of the stage's relation for this key. `make` makes one if need be."""
        earlier = self._stages.setdefault(stage, [])
        made = next((each for each in earlier if each.key == key), None)
        if made is None:
            earlier.append(made := _Made(Scratch(self._engine)))
            made.name, made.key = make(made.scratch), key
        made.method = self._verb
        return made.name

    def _fresh(self, ranking: Ranking, wanted: Columns, query_rows: str | None) -> CodedRanking:
        coded = self._coded
        columns = (coded.columns if coded else wanted).widened(wanted)
        stamp = columns.stamp(ranking)
        is_same = coded and (coded.columns, self._stamp) == (columns, stamp)
        if not (coded and is_same) or coded.difference(query_rows)[0]:
            self.drop()
            coded = CodedRanking(self._scratch, ranking, columns, query_rows)
            self._coded, self._stamp = coded, stamp
        return coded

    def _drop_stage(self, stage: str, *, before: int) -> None:
        for made in [each for each in self._stages[stage] if each.method < before]:
            self._stages[stage].remove(made)
            made.scratch.close()
