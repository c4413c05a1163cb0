"""What goes into a read, what comes out of it, and what the formats hand over in between."""

import codecs
import errno
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from rfair_sql._base.errors import RFairError, require_choice
from rfair_sql._base.words import counted
from rfair_sql._db.engine import Engine
from rfair_sql._options.declaring import filled
from rfair_sql._options.loading import ReadOptions

SIGNED = "rfair://signed/"
"""Starts the name of a file whose URL has credentials, which only this process knows."""


def checked(given: ReadOptions) -> ReadOptions:
    options: ReadOptions = filled(ReadOptions, given)
    date_format, encoding = options["date_format"], options["encoding"]
    if options["decimal"] is not None:
        require_choice("decimal", options["decimal"], [".", ","])
    if date_format is not None and "%" not in date_format:
        raise RFairError(f"date_format '{date_format}' has no % codes. Write it like '%d/%m/%Y'.")
    if isinstance(columns := options["columns"], str):
        columns = columns.split(",")
    options["columns"] = None if columns is None else [str(name).strip() for name in columns]
    if (delimiter := options["delimiter"]) is not None:
        options["delimiter"] = delimiter = delimiter.replace("\\t", "\t")
        if not delimiter or set(delimiter) & set('"\r\n'):
            raise RFairError(f"delimiter cannot be {delimiter!r}. Give what stands between cells.")
    try:
        codecs.encode("", encoding or "utf-8")
    except (LookupError, TypeError):
        raise RFairError(
            f"There is no encoding '{encoding}'. Give a name such as 'windows-1252'."
        ) from None
    return options


def for_other_tables(options: ReadOptions) -> ReadOptions:
    """Less those that say where the reviews are in their own file."""
    sheet = options.get("sheet")
    return options | {"records": None, "columns": None, "sheet": None if sheet == "*" else sheet}


@dataclass
class Reading:
    """What was read."""

    origin: str
    options: ReadOptions = field(default_factory=lambda: checked({}))
    paths: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    stamps: list[list[int]] = field(default_factory=list)
    """Tell whether the files have changed since."""
    likely_decimal: str | None = None


@dataclass(frozen=True)
class Request:
    """The arguments of `read`."""

    name: str
    wanted: Collection[str]
    unread: Collection[str]
    with_filename: bool


@dataclass(frozen=True)
class DataFile:
    path: Path
    shown: str
    """Its name in messages."""
    label: str
    """Its value in the column `filename`."""
    url: str | None = None
    """The name under which DuckDB reads it, if it is not at `path`."""

    @property
    def location(self) -> str:
        return self.url or str(self.path)


@dataclass(frozen=True)
class Scan:
    """How DuckDB reads a file, or a clean copy of it, as columns of text."""

    path: Path
    function: str
    arguments: str
    columns: Mapping[str, str]
    """The SQL for each column, by name."""
    stored_as: Mapping[str, str] = field(default_factory=dict)
    """`number`, `nested` or `empty`, for the columns where the file itself says so."""
    proven: Mapping[str, str] = field(default_factory=dict)
    """The type of each column that is known to need nothing but a cast."""
    likely_decimal: str | None = None

    def over(self, paths_sql: str) -> str:
        """The call that reads these files, which are all like this one."""
        return f"{self.function}({paths_sql}, {self.arguments}, hive_partitioning = false)"


@dataclass
class Context:
    """What the reader of a format works with."""

    probe: Engine
    """A connection of its own, where a failed trial does not abort the caller's transaction."""
    options: ReadOptions
    keys: frozenset[str]
    scratch: Path
    warnings: list[str]
    _copies: int = 0

    def scratch_file(self, suffix: str) -> Path:
        self._copies += 1
        return self.scratch / f"{self._copies}{suffix}"


class BadRows:
    """Refuses a file at its first bad row or, with `skip_bad_rows`, counts them for a warning."""

    def __init__(self, file: DataFile, context: Context, *, unit: str = "line") -> None:
        self._file, self._context, self._unit = file, context, unit
        self._first = ""
        self._rows = self._lines = 0

    def add(self, line: int, fault: str, *, lines: int = 1) -> None:
        if not self._context.options["skip_bad_rows"]:
            raise RFairError(
                f"{self._file.shown}, {self._unit} {line}: {fault}. Mend the file, or leave such "
                "rows out with skip_bad_rows (--skip-bad-rows)."
            )
        self._first = self._first or f"{self._unit} {line}: {fault}"
        self._rows += 1
        self._lines += lines

    def report(self) -> None:
        if self._rows:
            span = f" ({self._lines:,} lines)" if self._lines > self._rows else ""
            self._context.warnings.append(
                f"Left out {counted(self._rows, 'bad row')}{span} of {self._file.shown}. "
                f"The first is {self._first}."
            )


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """For a `Context`. While it lasts, a fault of the disk or of a file is said plainly."""
    try:
        with tempfile.TemporaryDirectory(prefix="rfair-") as folder:
            yield Path(folder)
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise RFairError(
                f"The disk of {tempfile.gettempdir()} is full. Free some space, or set TMPDIR."
            ) from error
        raise RFairError(f"Cannot read {error.filename}: {error.strerror or error}.") from error
