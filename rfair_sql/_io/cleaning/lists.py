"""Reads lists written as text, as pandas leaves `[3, 5]` or `['a', 'b']` in a CSV file."""

from rfair_sql._io.cleaning.column import Column, Verdict, matches

_NUMBER = r"\s*-?\d+(\.\d+)?([eE][-+]?\d+)?\s*"
_TYPES = {"BIGINT[]": r"\s*-?\d{1,18}\s*", "DOUBLE[]": _NUMBER}


def judge_lists(column: Column, *, numbers_only: bool) -> Verdict | None:
    listed = [value for value in column.sample if value.startswith(("[", "("))]
    if len(listed) <= len(column.sample) / 2:
        return None

    def cast(text: str, type_: str) -> str:
        bracketed = f"regexp_replace({text}, '^\\((.*?),?\\)$', '[\\1]')"
        return f"try_cast({bracketed} AS {type_})"

    with column.values() as values:
        for type_, element in _TYPES.items():
            is_list = matches(
                "value", rf"\[({element}(,{element})*)?\]|\({element},({element},?)*\)"
            )
            if not values.any(f"NOT {is_list}"):
                return Verdict(cast(column.trimmed, type_))
            if (
                type_ == "DOUBLE[]"
                and values.count(f"{is_list} AND value != '[]'") > values.count() / 2
            ):
                return values.unparsed(f"NOT {is_list}", "lists of numbers", "Correct them")
        if numbers_only:
            return None
        if values.any(misfit := f"{cast('value', 'VARCHAR[]')} IS NULL"):
            return values.unparsed(misfit, "lists", "Correct them")
        return Verdict(cast(column.trimmed, "VARCHAR[]"))
