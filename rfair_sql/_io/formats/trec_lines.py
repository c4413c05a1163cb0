"""Parses the lines of a run or of qrels: fields parted by any white space, with no header."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from rfair_sql._base.errors import RFairError
from rfair_sql._base.words import counted, excerpt
from rfair_sql._io import limits
from rfair_sql._io.formats.text import TextFile, text_file
from rfair_sql._io.reading import BadRows, Context, DataFile

FIELDS = {
    "run": [
        ("query_id", "sample", "candidate_id", "rank", "score", "name"),
        ("query_id", "candidate_id", "number"),
    ],
    "qrels": [
        ("query_id", "iteration", "candidate_id", "utility"),
        ("query_id", "candidate_id", "utility"),
    ],
}
"""TREC's, and the three of MS MARCO and BEIR."""
_NUMBERS = ("rank", "score", "utility", "number")
_COMMENT = re.compile(rb"(?m)^#.*")
# trec_eval ignores what follows a run's name. Another line there would be lost, so it stays.
_EXTRA_FIELDS = re.compile(rb"(?m)^((?:\S+ ){5}\S+) (?!(?:\S+ ){2,3}\d+ [-+.\d]\S* \S).*")
_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)$"
_BLOCK_CHARACTERS = 2**22


@contextmanager
def stream(file: DataFile, kind: str, context: Context) -> Iterator[pa.RecordBatchReader]:
    """The valid lines of a file, parsed as they are read. A fault is raised when the block ends."""
    blocks, faults = _parsed(file, kind, context), []
    if (first := next(blocks, None)) is None:
        raise RFairError(f"{file.shown} is empty. Fetch it again, or leave it out.")

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            for block in chain([first], blocks):
                yield from block.to_batches()
        except BaseException as error:  # Through DuckDB it would lose its class, Ctrl-C too.
            faults.append(error)

    yield pa.RecordBatchReader.from_batches(first.schema, batches())
    if faults:
        raise faults[0]


def _parsed(file: DataFile, kind: str, context: Context) -> Iterator[pa.Table]:
    source, bad_rows = text_file(file, context), BadRows(file, context)
    usual, short = FIELDS[kind]
    widths = [
        len(line.split()) for line in source.head.splitlines() if line.lstrip()[:1] not in "#"
    ]
    names = short if widths.count(len(short)) > len(widths) / 2 else usual
    commented = 0
    for lines, text in _texts(source):
        if source.head.startswith('"'):  # As R and spreadsheets write a table.
            text = text.replace(b'"', b"")
        if b"#" in text:
            commented += sum(_is_record(each, names) for each in _COMMENT.findall(text))
            text = _COMMENT.sub(b"", text)
        block, ragged = _split(text, lines, names)
        if ragged and "name" in names:
            block, ragged = _split(_EXTRA_FIELDS.sub(rb"\1", text), lines, names)
        faults = {
            line: f"it has {counted(count, 'field')}, where a line of "
            f"{'a run' if kind == 'run' else kind} has {len(names)}: {' '.join(names)}"
            for line, count in ragged.items()
        }
        for name in (name for name in names if name in _NUMBERS):
            block, words = _with_numbers(block, name)
            faults |= {
                n: f"the {name} is {excerpt(word)}, not a number" for n, word in words.items()
            }
        for line in sorted(faults):
            bad_rows.add(line, faults[line])
        if len(block):
            yield block
    bad_rows.report()
    if commented:
        context.warnings.append(
            f"Took {counted(commented, 'whole line')} of {file.shown} for comments, as trec_eval "
            "does with any that starts with #."
        )


def _is_record(line: bytes, names: Sequence[str]) -> bool:
    fields = line.decode().split()
    return len(fields) == len(names) and all(
        re.match(_NUMBER, field)
        for field, name in zip(fields, names, strict=True)
        if name in _NUMBERS
    )


def _texts(file: TextFile) -> Iterator[tuple[range, bytes]]:
    """Whole lines with their numbers, some at a time, and with one space between two fields."""
    with file.open() as stream:
        lines = range(1, 1)
        while start := stream.read(_BLOCK_CHARACTERS):
            rest = stream.readline(limits.LINE_BYTES)
            text = (start + rest).encode().replace(b"\t", b" ")
            if b"\r" in text:
                text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            text = text.removesuffix(b"\n") + b"\n"
            lines = range(lines.stop, lines.stop + text.count(b"\n"))
            if len(rest) == limits.LINE_BYTES:
                raise file.too_long(lines[-1])
            is_gap = np.frombuffer(text, np.uint8) <= ord(" ")
            if is_gap[0] or (is_gap[1:] & is_gap[:-1]).any():
                text = b"\n".join(b" ".join(line.split()) for line in text.split(b"\n"))
            yield lines, text


def _split(text: bytes, lines: range, names: Sequence[str]) -> tuple[pa.Table, dict[int, int]]:
    """The lines that have these fields, and by line the number of fields of any other."""
    ragged = {}

    def set_aside(row: Any) -> str:
        ragged[lines[row.number - 1]] = row.actual_columns
        return "skip"

    content = pa.py_buffer(text)
    block = csv.read_csv(
        content,
        csv.ReadOptions(column_names=names, use_threads=False, block_size=content.size + 1),
        csv.ParseOptions(
            delimiter=" ", quote_char=False, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    numbers = np.delete(np.arange(lines.start, lines.stop), [n - lines.start for n in ragged])
    block = block.append_column("line", pa.array(numbers))
    is_blank = pc.equal(block[0], "")
    return block.filter(pc.invert(is_blank)) if pc.any(is_blank).as_py() else block, ragged


def _with_numbers(block: pa.Table, name: str) -> tuple[pa.Table, dict[int, str]]:
    """The rows where a field is a number, with it cast, and by line what the others have."""
    place = block.column_names.index(name)
    with suppress(pa.ArrowInvalid):
        numbers = pc.cast(block[name], pa.float64())
        if not pc.any(pc.is_nan(numbers)).as_py():
            return block.set_column(place, name, numbers), {}
    is_number = pc.match_substring_regex(block[name], _NUMBER)
    valid, others = block.filter(is_number), block.filter(pc.invert(is_number)).to_pydict()
    valid = valid.set_column(place, name, pc.cast(valid[name], pa.float64()))
    return valid, dict(zip(others["line"], others[name], strict=True))
