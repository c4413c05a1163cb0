"""Temporary relations that end together."""

from contextlib import ExitStack

from rfair_sql._db.engine import Engine


class Scratch(ExitStack):
    """Each method returns the name of a relation, which lasts until the stack closes."""

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self.engine = engine

    def table(self, select: str, *further: str) -> str:
        """Of several queries, one by one: DuckDB takes minutes to plan a union of hundreds."""
        name = self._relation(select, "TABLE")
        for each in further:
            self.engine.run(f"INSERT INTO {name} {each}")
        return name

    def view(self, select: str) -> str:
        return self._relation(select, "VIEW")

    def frame(self, frame: object) -> str:
        return self.enter_context(self.engine.registered(frame))

    def _relation(self, select: str, kind: str) -> str:
        # Not `Engine.scratch`, whose generator would run SQL whenever it is garbage-collected.
        name = self.engine.create_temporary(select, kind)
        self.callback(self.engine.drop_temporary, name, kind)
        return name
