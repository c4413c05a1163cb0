"""The report's section on a re-ranking."""

from collections.abc import Mapping

from rfair_sql._base.words import quoted
from rfair_sql._report.page.html import Figure, Section
from rfair_sql._report.reranking import account, charts
from rfair_sql._report.text.tables import Table
from rfair_sql._rerank.result import Result, records

_LEAD = "The rest of this report describes the order before re-ranking."
_LIFTS = "Each group's lift goes from the hollow dot to the filled one."
_BAND = " The grey band is the tolerance."
_PRICE = (
    "Each dot is a re-ranking at another tolerance, and the dashed line is this one. Utility is "
    "what readers see, against the present order. A hollow dot did not reach its tolerance."
)


def section(result: Result, aliases: Mapping[tuple[str, str], str]) -> Section:
    names = {label: alias for (_, label), alias in aliases.items()}
    tolerance = (
        result._options.tolerance
        if result.method == "balanced" and result.policy is not None and not result._is_applied
        else None
    )
    lifts = [account.renamed(row, result, aliases) for row in records(result.lifts)]
    verdict = " ".join(account.verdict(result))
    for label, alias in names.items():
        verdict = verdict.replace(quoted(label), quoted(alias))
    parts: list[str | Table | Figure] = [" ".join([account.scope(result), verdict, _LEAD])]
    if len(lifts) <= charts.MOST_GROUPS and "slice" not in lifts[0]:
        chart = charts.before_and_after(lifts, tolerance)
        parts.append(Figure("Before and after", _LIFTS + _BAND * bool(tolerance), chart))
    parts += [*account.tables(result, aliases), " ".join(account.costs(result))]
    if tolerance:
        parts.append(
            Figure(
                "The price of fairness",
                _PRICE,
                charts.price_chart(records(result.price()), tolerance),
            )
        )
    return Section("Re-ranking", parts)
