"""Temporary relations that end together."""

from contextlib import ExitStack

from rfair_sql._db.engine import Engine


class Scratch(ExitStack):
    """Each method returns the name of a relation, which lasts until the stack closes."""

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine

    def table(self, select: str) -> str:
        return self.enter_context(self._engine.scratch(select))

    def view(self, select: str) -> str:
        return self.enter_context(self._engine.scratch(select, kind="VIEW"))

    def frame(self, frame: object) -> str:
        return self.enter_context(self._engine.registered(frame))
