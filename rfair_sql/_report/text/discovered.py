"""What the leads of `discover` say."""

from collections.abc import Sequence

from rfair_sql._base import words
from rfair_sql._base.steps import Spelling
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import fetching, next_steps
from rfair_sql._report.text import cautions, phrases
from rfair_sql._report.text.answers import Answer
from rfair_sql._report.text.tables import DISPARITIES, Row, Table, at_depth, interval

_MOST_SENTENCES = 5
_HALF_BAR = 8


def leads(measurement: Measurement) -> list[Row]:
    return fetching.records(measurement, f"FROM {measurement.table('judged_leads')} ORDER BY place")


def answer(measurement: Measurement, spelling: Spelling | None) -> Answer:
    rows, depth = leads(measurement), fetching.depth(measurement)
    found = [row for row in rows if row["verdict"] in DISPARITIES]
    claims = [at_depth(_claim(row), depth) for row in found]
    subgroups = measurement.table("subgroups")
    count = measurement.engine.value(f"SELECT count(*) FROM {subgroups} WHERE len(subgroup) > 0")
    names = list(measurement.request.attributes)
    scope = (
        f"{words.counted(count, 'subgroup was', 'subgroups were')} searched, by "
        f"{words.listed(names, most=len(names))}, and the p-values allow for them all."
    )
    sentences = [*claims[:1], *map(_claim, found[1:_MOST_SENTENCES])]
    if found:
        sentences += [scope, "These were picked for standing out, so their gaps lean large."]
    else:
        opening = "No subgroup shows a disparity beyond what so wide a search throws up by chance."
        limit = "That rules no gap out: a test of one group that you name has more power."
        sentences += [at_depth(opening, depth), scope, limit]
    if any(len(row["parts"]) > 1 and row["verdict"] == "no evidence" for row in rows):
        sentences.append("A combination counts only if it differs from each of its parts too.")
    if any(name.endswith(words.INFERRED) for name in names):
        sentences.append("Inferred attributes are guesses. To check a gap in one, label a sample.")
    sentences += [*cautions.on_cut_lists(measurement), *cautions.on_reviewers(measurement)]
    steps = next_steps.after_discovery(measurement, found[0]) if found else []
    return Answer(
        sentences,
        claims,
        "Subgroups that stand out",
        [_table(rows)] if rows else [],
        [] if count else ["Nothing was tested: no subgroup has enough reviews."],
        next_steps.Offer.of(measurement, steps, spelling) if steps else None,
    )


def _claim(row: Row) -> str:
    return f"{words.capitalised(_who(row['parts']))} get {phrases.attention(row['exposure_lift'])}."


def _who(parts: Sequence[Row]) -> str:
    """`bad reviews with tier “gold” and city “north”`."""
    before = ""
    after: list[str] = []
    for part in parts:
        name = part["name"].removesuffix(words.INFERRED)
        named = {"group_by": name, "grouping": part["name"], "group_name": part["label"]}
        phrase = f"reviews with {part['reads']}" if part["label"] is None else phrases.who(named)
        adjective, _, rest = phrase.partition("reviews")
        before += adjective
        is_second = any(each.startswith("with ") for each in after[:1]) and rest[:6] == " with "
        after += filter(None, [rest[6:] if is_second else rest.strip()])
    return f"{before}reviews {' and '.join(after)}".strip()


def _table(rows: Sequence[Row]) -> Table:
    widest = max(abs(row["exposure_lift"] - 1) for row in rows) or 1

    def bar(row: Row) -> str:
        marks = ("#" if row["verdict"] in DISPARITIES else ".") * round(
            _HALF_BAR * abs(row["exposure_lift"] - 1) / widest
        )
        below, above = (marks, "") if row["exposure_lift"] < 1 else ("", marks)
        return f"{below:>{_HALF_BAR}}|{above:<{_HALF_BAR}}"

    body = [
        [
            row["subgroup"],
            row["verdict"],
            bar(row),
            words.decimal(row["exposure_lift"]),
            interval(row["lift_low"], row["lift_high"]),
            words.p_value(row["p_adjusted"]),
            f"{row['reviews']:,}",
        ]
        for row in rows
    ]
    names = ["Subgroup", "Verdict", "    Less|More", "Lift", "95% interval", "Adj. p", "Reviews"]
    return Table(names, body, text_columns=(0, 1, 2))
