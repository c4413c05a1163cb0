"""Opens a text file, compressed or not."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO, TextIO

import pyarrow as pa

from rfair_sql._base.errors import RFairError
from rfair_sql._base.words import excerpt
from rfair_sql._io import limits
from rfair_sql._io.formats.encoding import likely_encodings
from rfair_sql._io.locations.paths import COMPRESSIONS, format_of
from rfair_sql._io.reading import Context, DataFile

_BLOCK_BYTES = 4 * 2**20
_HEAD_BYTES = 2**18
END_MARK = "\x1a"
"""Ctrl-Z, with which DOS and its heirs end a file."""


@dataclass(frozen=True)
class TextFile:
    file: DataFile
    encoding: str
    head: str
    has_mark: bool

    @property
    def is_utf8(self) -> bool:
        return self.encoding.lower() in ("ascii", "utf-8", "utf8", "utf-8-sig")

    @property
    def is_json(self) -> bool:
        named = format_of(self.file.path)
        return named == "json" if named else self.head.lstrip().startswith(("{", "["))

    @property
    def compression(self) -> str:
        return COMPRESSIONS.get(self.file.path.suffix.lower(), "uncompressed")

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        encoding = "utf-8-sig" if self.is_utf8 else self.encoding
        with _open_bytes(self.file) as stream:
            try:
                if codecs.lookup(encoding).name in ("utf-16-le", "utf-16-be") and self.has_mark:
                    stream.read(2)  # These two would keep a byte-order mark as text.
                yield io.TextIOWrapper(stream, encoding, newline="")
            except UnicodeError as error:
                raise RFairError(
                    f"{self.file.shown} is not {encoding.removesuffix('-sig')} text throughout. "
                    "Give encoding (--encoding), such as 'windows-1252', or save it as UTF-8."
                ) from error

    def lines(self, stream: TextIO) -> Iterator[str]:
        for number, line in enumerate(iter(lambda: stream.readline(limits.LINE_BYTES), ""), 1):
            if len(line) == limits.LINE_BYTES:
                raise self.too_long(number)
            if END_MARK in line[-3:] and line.rstrip().endswith(END_MARK):
                line = line.rstrip().rstrip(END_MARK)
            yield line

    def too_long(self, line: int) -> RFairError:
        return RFairError(
            f"{self.file.shown}, line {line}: the row is longer than the limit of "
            f"{limits.LINE_BYTES // 2**20} MiB. Check that the file holds one review a row."
        )

    def ending(self) -> bytes:
        """The last bytes. Refuses a compressed stream that is cut off, which DuckDB overlooks."""
        with _open_bytes(self.file) as stream:
            if self.compression == "uncompressed":
                stream.seek(max(0, self.file.path.stat().st_size - _HEAD_BYTES))
            ending = b""
            while block := stream.read(_BLOCK_BYTES):
                ending = ending[-_HEAD_BYTES:] + block[-_HEAD_BYTES:]
            return ending.rstrip()


def text_file(file: DataFile, context: Context) -> TextFile:
    with _open_bytes(file) as stream:
        start = stream.read(_BLOCK_BYTES)
    encoding = context.options["encoding"] or _detected(start, file, context)
    head = start[:_HEAD_BYTES].decode(encoding, "replace").removeprefix("\ufeff")
    has_mark = start.startswith((codecs.BOM_LE, codecs.BOM_BE))
    return TextFile(file, encoding, head.rstrip(END_MARK), has_mark)


def _detected(start: bytes, file: DataFile, context: Context) -> str:
    """Any encoding but Unicode's is a guess, so a warning shows a word as it was read."""
    if not (encodings := likely_encodings(start.rstrip(END_MARK.encode()))):
        raise RFairError(
            f"{file.shown} is not text. Give Parquet, CSV, JSON or xlsx, with that extension. If "
            "it is text, give encoding (--encoding)."
        )
    encoding, *rivals = encodings
    if not encoding.lower().startswith(("utf", "ascii")):
        word = re.search(r"\w{0,20}[^\0-\x7f]+\w*", start.decode(encoding, "replace"))
        example = f", which gives {excerpt(word[0])}" if word else ""
        rival = f", such as '{rivals[0]}'" if rivals else ""
        warning = (
            f"Read {file.shown} as {encoding}{example}. If letters look wrong, give encoding "
            f"(--encoding){rival}."
        )
        if warning not in context.warnings:
            context.warnings.append(warning)
    return encoding


@contextmanager
def _open_bytes(file: DataFile) -> Iterator[BinaryIO]:
    compression = COMPRESSIONS.get(file.path.suffix.lower())
    with file.path.open("rb") as stream:
        try:
            yield pa.CompressedInputStream(stream, compression) if compression else stream
        except OSError as error:
            if error.errno:
                raise
            raise RFairError(
                f"{file.shown} is cut off, or is not {compression} ({error}). Fetch it again."
            ) from error
