import tempfile

import duckdb
import pytest

from rfair_sql._db.engine import Engine
from rfair_sql._io import read, require_parsed


class Reader:
    """Reads sources as `load` does, and keeps the last one open for questions."""

    def __init__(self, folder):
        self.folder = folder
        self.engine = Engine(duckdb.connect())

    def save(self, content, name="reviews.csv"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def file(self, content, name="reviews.csv", **options):
        return self.source(self.save(content, name), **options)

    def source(self, source, *, ranks=(), keys=("item_id",), unread=(), **options):
        for (kind,) in self.engine.rows(
            "SELECT table_type FROM information_schema.tables WHERE table_name = 'rfair_reviews'"
        ):
            self.engine.run(f"DROP {kind.split()[-1]} rfair_reviews")
        with self.engine.transaction():
            self.reading = read(
                self.engine,
                source,
                name="rfair_reviews",
                options=options,
                keys=keys,
                mentioned=ranks,
                unread=unread,
            )
            for column in ranks:
                require_parsed(
                    self.engine, "rfair_reviews", self.reading, [column], option="order_by"
                )
        return self

    def cells(self, values, **options):
        """One column, `x`, of a CSV file, as a group's labels would show it."""
        separator = options.pop("separator", ",")
        lines = [f"item_id{separator}x", *(f'a{separator}"{value}"' for value in values)]
        return self.file("\n".join(lines), **options).column("x::VARCHAR")

    def rows(self, columns):
        return self.engine.rows(f"SELECT {columns} FROM rfair_reviews ORDER BY source_row")

    def column(self, sql):
        return [value for (value,) in self.rows(sql)]

    @property
    def warnings(self):
        return " ".join(self.reading.warnings)


@pytest.fixture
def reader(tmp_path, tmp_path_factory, monkeypatch):
    scratch = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    yield Reader(tmp_path)
    assert not list(scratch.iterdir()), "reading left temporary files"
