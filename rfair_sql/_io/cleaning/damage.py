"""Warns of damage that leaves a file readable."""

import re
from collections.abc import Mapping

from rfair_sql._base.quoting import identifier, literal
from rfair_sql._base.words import counted, excerpt
from rfair_sql._db.engine import Engine
from rfair_sql._io.cleaning.column import matches
from rfair_sql._io.reading import Reading

_LOST_ID = (
    r"#(NAME\?|REF!|VALUE!|DIV/0!|NUM!|NULL!|N/A)|\d([.,]\d+)?[eE]\+\d+|NULL|null|NaN|nan|N/A"
)
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


def lost_ids(engine: Engine, name: str, reading: Reading) -> list[str]:
    """Spreadsheets turn ids that start with - into #NAME?, and long ones into 1.23E+18."""
    keys = {key.lower() for key in reading.keys}
    warnings = []
    for key, type_ in engine.columns(f"FROM {name}").items():
        if type_ != "VARCHAR" or not (key.lower() in keys or key.lower().endswith("id")):
            continue
        column = identifier(key)
        is_lost = (
            f"CASE WHEN strlen({column}) < 5 OR {column} < '$' OR contains({column}, '+') "
            f"THEN {matches(column, _LOST_ID)} END"
        )
        found = dict(
            engine.rows(
                f"SELECT {column}, count(*) FROM {name} "
                f"WHERE {column} = {literal(key)} OR {is_lost} GROUP BY ALL ORDER BY 2 DESC, 1"
            )
        )
        if headers := found.pop(key, 0):
            warnings.append(
                f"{counted(headers, 'row')} of {reading.origin} may repeat the header, as '{key}' "
                "holds its own name. Delete any such row."
            )
        if found:
            count, example = sum(found.values()), next(iter(found))
            warnings.append(
                f"In {counted(count, 'row')} of {reading.origin}, '{key}' is a value such as "
                f"{excerpt(example)}, which a spreadsheet or export leaves in place of an id. "
                "Rows with the same such value count as one id. Export the file again to mend it."
            )
    return warnings


def totals_row(engine: Engine, name: str, reading: Reading) -> list[str]:
    end = engine.value(f"SELECT coalesce(max(source_row), 0) FROM {name}")
    last = engine.rows(f"SELECT COLUMNS(*)::VARCHAR FROM {name} WHERE source_row = {end}")
    first_cell = next((cell for row in last for cell in row if cell), "")
    if not _TOTAL.fullmatch(first_cell):
        return []
    return [
        f"The last row of {reading.origin} starts with {excerpt(first_cell)}, and is read as data. "
        "Delete it if it is a row of totals."
    ]


def nested_reviews(engine: Engine, name: str, reading: Reading) -> list[str]:
    return [
        f"The column '{column}' of {reading.origin} holds lists of records. If those are the "
        "reviews, give the path to them as records (--records)."
        for column, type_ in engine.columns(f"FROM {name}").items()
        if name.endswith("reviews")
        and not reading.options["records"]
        and re.search(r"(?i)reviews", column)
        and re.fullmatch(r"(?s)STRUCT.*\[\]", type_)
    ]


def differing_columns(columns_by_file: Mapping[str, set[str]]) -> list[str]:
    everywhere = set.intersection(*columns_by_file.values())
    partial = sorted(set.union(*columns_by_file.values()) - everywhere)
    if not partial:
        return []
    lacking = next(file for file, columns in columns_by_file.items() if partial[0] not in columns)
    return [
        f"Not all files have the columns {', '.join(map(excerpt, partial[:8]))}"
        f"{', …' * (len(partial) > 8)}. They are empty in the rows of files such as {lacking}."
    ]
