"""fsspec's stores, as DuckDB sees them: only the ranges asked for, and errors with no secret.

Registered as it is, s3fs fetches whole files for one column, and a signed URL would stand in the
SQL of a view. Stored views name the protocol `rfair`, so that must stay.
"""

import io
import posixpath
import re
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import fsspec

from rfair_sql._base.errors import RFairError
from rfair_sql._base.urls import without_credentials
from rfair_sql._db.engine import Engine
from rfair_sql._io.locations.paths import format_of
from rfair_sql._io.reading import SIGNED

_Result = TypeVar("_Result")

_PROTOCOL = "rfair"


class Store:
    """The file system of a URL."""

    def __init__(self, url: str) -> None:
        self._url, self.shown = url, without_credentials(url)
        scheme = url.partition("://")[0].lower()
        self.is_web = scheme in ("http", "https")
        if scheme == "s3" and self.shown != url:
            raise RFairError(
                f"Take the credentials out of {self.shown}. Set AWS_ACCESS_KEY_ID and "
                "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
            )
        self._web = None
        with self._reading():
            options = {}
            if link := re.search(r"(?i)(?:^|::)(https?)://", url):  # Also the end of a chain.
                from rfair_sql._io.locations import web

                self._web, options = web, {link[1]: web.options(url)}
            self.system, self.path = fsspec.url_to_fs(url, **options)
            self.system.invalidate_cache()

    def url_of(self, path: str) -> str:
        if path == self.path:
            return self._url
        return self._url[: self._url.rindex(self.path.rstrip("/"))] + path

    def list(self, pattern: str, *, only_data: bool = False) -> dict[str, int]:
        """The size of each file that a glob matches."""
        found = self.ask(lambda: self.system.glob(pattern, detail=True))
        return {
            name: info["size"]
            for name, info in found.items()
            if info["type"] == "file" and (not only_data or format_of(Path(name)))
        }

    def names_in(self, folder: str) -> set[str]:
        found = self.ask(lambda: self.system.ls(folder, detail=False))
        return {posixpath.basename(name.rstrip("/")) for name in found}

    def shows(self, path: str) -> bool:
        """Whether a file or folder is there, as far as the credentials may look."""
        with self._reading(), suppress(PermissionError):
            return bool(self.system.exists(path))
        return False

    def object(self, path: str, size: int | None = None) -> "Object":
        return Object(self, path, self.url_of(path), size)

    def ask(self, request: Callable[[], _Result]) -> _Result:
        """Other stores than HTTP try again by themselves."""
        with self._reading():
            return self._web.patiently(request) if self._web else request()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Each store raises errors of its own. None is chained, as it may quote the URL."""
        try:
            yield
            return
        except ImportError as error:
            fault = f"{error}. For S3 and HTTP, run: pip install aiohttp s3fs"
        except Exception as error:
            fault = (
                f"{self._fault(error).rstrip('.')}. Check the address, the credentials and the "
                "connection, and try again."
            )
        raise RFairError(f"Cannot read {self.shown}: {fault}") from None

    def _fault(self, error: BaseException) -> str:
        if self._web and self.is_web and (fault := self._web.fault(error)):
            return str(fault)
        if isinstance(error, FileNotFoundError):
            error = error.__cause__ or error
        # Nothing tells where a URL ends in another's words, so it is taken to run to their end.
        said = re.sub(r"(?s)\w+://.*", lambda url: without_credentials(url[0]), str(error))
        return f"{type(error).__name__}: {said}"


@dataclass(frozen=True)
class Object:
    store: Store
    path: str = field(repr=False)
    url: str = field(repr=False)
    size: int | None
    found_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    _endings: dict[int, bytes] = field(default_factory=dict, repr=False)

    @property
    def shown(self) -> str:
        return without_credentials(self.url)

    def sized(self) -> "Object":
        """Only reading by ranges needs the size, which may cost a request."""
        if self.size is not None:
            return self
        size = self.store.ask(lambda: self.store.system.info(self.path))["size"]
        if size is None:
            raise RFairError(f"The server of {self.shown} tells no size for it. Download it first.")
        return replace(self, size=size)

    def download(self, target: Path) -> None:
        self.store.ask(lambda: self.store.system.get_file(self.path, str(target)))

    def between(self, start: int, end: int) -> bytes:
        """Every statement reads the footer again, so that is cached."""
        if end != self.size:
            return self._fetched(start, end)
        if start not in self._endings:
            self._endings[start] = self._fetched(start, end)
        return self._endings[start]

    def _fetched(self, start: int, end: int) -> bytes:
        system = self.store.system
        data: bytes = self.store.ask(lambda: system.cat_file(self.path, start=start, end=end))
        if len(data) != end - start:
            raise RFairError(
                f"Cannot read {self.shown} by ranges: its server has none, or the file has "
                "changed. Load it again, or download it first."
            )
        return data


# By the name under which DuckDB reads each.
_OBJECTS: dict[str, Object] = {}
_SIGNED_URLS: dict[str, str] = {}


def offered(engine: Engine, file: Object, label: str) -> str:
    """The name under which DuckDB can read a file. It spells the URL, unless that has a secret.

    Under the URL itself, DuckDB 2.0 would fetch blocks of 2 MB around each range.
    """
    name = f"{_PROTOCOL}://{file.url.replace('://', '/', 1)}"
    if file.shown != file.url:
        name = f"{SIGNED}{uuid.uuid4().hex}/{label}"
        _SIGNED_URLS[name] = file.url
    _OBJECTS[name] = file.sized()
    register(engine)
    return name


def register(engine: Engine) -> None:
    if not engine.connection.filesystem_is_registered(_PROTOCOL):
        engine.connection.register_filesystem(_System())


def forget(urls: Collection[str]) -> None:
    """Drops the sizes and footers of these files, which may have changed."""
    stale = set(urls)
    for name, file in list(_OBJECTS.items()):
        if file.shown in stale:
            del _OBJECTS[name]


def _object(name: str) -> Object:
    if name not in _OBJECTS:
        spelt = name.removeprefix(f"{_PROTOCOL}://").replace("/", "://", 1)
        store = Store(_SIGNED_URLS.get(name, spelt))
        _OBJECTS[name] = store.object(store.path).sized()
    return _OBJECTS[name]


class _System(fsspec.AbstractFileSystem):  # type: ignore[misc]
    """The stores' own files read ahead, S3's by 50 MB, and would fetch every column."""

    protocol = _PROTOCOL
    cachable = False

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        return path

    def glob(self, path: str, **_: Any) -> list[str]:
        """DuckDB is given exact names, escaped."""
        return [re.sub(r"\[([*?\[])\]", r"\1", path)]

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "size": _object(path).size, "type": "file"}

    def modified(self, path: str) -> datetime:
        """DuckDB keeps the ranges that it has read until this changes, at the next method."""
        return _object(path).found_at

    def _open(self, path: str, mode: str = "rb", **_: Any) -> io.IOBase:
        file: io.IOBase = _File(self, path, mode, cache_type="none")
        return file


class _File(fsspec.spec.AbstractBufferedFile):  # type: ignore[misc]
    def _fetch_range(self, start: int, end: int) -> bytes:
        return _object(self.path).between(start, min(end, self.size))
