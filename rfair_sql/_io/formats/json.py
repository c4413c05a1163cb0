"""JSON Lines and arrays. DuckDB reads a regular file as it is; any other is first copied."""

from pathlib import Path

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import identifier, literal
from rfair_sql._io import limits
from rfair_sql._io.cleaning.headers import column_names, tidy_name
from rfair_sql._io.formats.json_repair import clean_copy, empty_error, require_content
from rfair_sql._io.formats.records import RecordPath
from rfair_sql._io.formats.text import TextFile
from rfair_sql._io.locations.paths import path_list
from rfair_sql._io.reading import Context, DataFile, Scan

# The keys of a record, the JSON type of each, and the number of such records.
Shape = tuple[list[str], list[str], int]

_STORAGE = {
    "BIGINT": "number",
    "UBIGINT": "number",
    "DOUBLE": "number",
    "ARRAY": "nested",
    "OBJECT": "nested",
}


def scan_json(text: TextFile, context: Context, records: RecordPath | None = None) -> Scan:
    require_content(text)
    path = text.file.path
    arguments = _arguments("auto", text.compression)
    shapes = None if records else _regular_shapes(text, arguments, context)
    if shapes is None:
        path = clean_copy(text, context, records)
        arguments = _arguments("newline_delimited", "uncompressed")
        shapes = _shapes(path, arguments, context)
    if not records and not any(keys for keys, _, _ in shapes):
        raise empty_error(text)
    return _scan(path, arguments, shapes, text.file)


def _arguments(layout: str, compression: str) -> str:
    return (
        f"format = '{layout}', compression = '{compression}', "
        f"maximum_object_size = {limits.LINE_BYTES}"
    )


def _shapes(path: Path, arguments: str, context: Context) -> list[Shape]:
    """From every record, since a sample would miss a key that only a few have."""
    # DuckDB's own limit lets records of up to twice its size through.
    is_short = f"CASE WHEN strlen(json) < {limits.LINE_BYTES} THEN true ELSE error('Too long') END"
    return context.probe.rows(
        "SELECT json_keys(json), json_type(json, '$.*'), count(*) "
        f"FROM read_json_objects({path_list([path])}, {arguments}) WHERE {is_short} "
        "GROUP BY ALL ORDER BY 3 DESC, 1"
    )


def _regular_shapes(text: TextFile, arguments: str, context: Context) -> list[Shape] | None:
    closing = b"]" if text.head.lstrip().startswith("[") else b"}"
    if not text.is_utf8 or not text.ending().endswith(closing):
        return None
    try:
        shapes = _shapes(text.file.path, arguments, context)
    except RFairError:
        return None
    may_be_envelope = sum(count for _, _, count in shapes) == 1
    return None if may_be_envelope or not all(keys for keys, _, _ in shapes) else shapes


def _scan(path: Path, arguments: str, shapes: list[Shape], file: DataFile) -> Scan:
    # Keys that differ only in case or spaces are one column, unless a record has both.
    columns: dict[tuple[str, int], dict[str, set[str]]] = {}
    for keys, types, _ in shapes:
        seen: dict[str, int] = {}
        for key, type_ in zip(keys, types, strict=True):
            name = tidy_name(key).lower()
            seen[name] = seen.get(name, 0) + 1
            columns.setdefault((name, seen[name]), {}).setdefault(key, set()).add(type_)
    names = column_names([next(iter(spellings)) for spellings in columns.values()], file)
    stored_as = {}
    for name, spellings in zip(names, columns.values(), strict=True):
        types_found = set().union(*spellings.values()) - {"NULL"}
        storage = {_STORAGE.get(type_, "text") for type_ in types_found} or {"empty"}
        stored_as[name] = storage.pop() if len(storage) == 1 else "text"
    spelled = dict(zip(names, map(list, columns.values()), strict=True))
    if all(keys == [name] for name, keys in spelled.items()):
        # One parse of each record, where the general way below takes one for each column.
        texts = ", ".join(f"{identifier(name)}: 'VARCHAR'" for name in names)
        arguments += f", records = true, columns = {{{texts}}}"
        return Scan(path, "read_json", arguments, {n: identifier(n) for n in names}, stored_as)
    sql = {name: f"coalesce({', '.join(map(_field, keys))})" for name, keys in spelled.items()}
    return Scan(path, "read_json_objects", arguments, sql, stored_as)


def _field(key: str) -> str:
    pointer = "/" + key.replace("~", "~0").replace("/", "~1")
    return f"json_extract_string(json, {literal(pointer)})"
