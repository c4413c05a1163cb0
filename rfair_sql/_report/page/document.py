"""Assembles the report of a measurement."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from textwrap import shorten

import duckdb

from rfair_sql import __version__
from rfair_sql._base import words
from rfair_sql._base.files import whole_file
from rfair_sql._base.inputs import Input
from rfair_sql._base.quoting import identifier, literal
from rfair_sql._db.progress import progress
from rfair_sql._options.loading import StrPath
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import digest, fetching
from rfair_sql._report.charts import answer_charts, plots, theme
from rfair_sql._report.findings import Findings
from rfair_sql._report.page import disclosure, html, opening, provenance
from rfair_sql._report.page.config import config
from rfair_sql._report.page.html import Figure, Section
from rfair_sql._report.reranking.section import section as reranking_section
from rfair_sql._report.shell_sql import shell_sql
from rfair_sql._report.text import assumptions
from rfair_sql._report.text.assumptions import Assumption
from rfair_sql._report.text.tables import DISPARITIES, Row, Table, Unnamed, split, summary_tables
from rfair_sql._rerank.result import Result

_TITLE = "Audit of review exposure"
_MOST_FINDINGS = 11
_MOST_ITEMS = 5
_CAPTIONS = {
    "lift": "Lift is the attention that a group gets, divided by what a fair shuffle would give "
    "it. The line is its 95% interval, and the grey band is where chance would usually leave it. "
    "A filled dot is a disparity: "
    "▲\u00a0over-exposed, ▼\u00a0under-exposed. A hollow dot outside its band is a small gap, a "
    "group with too few reviews, or a gap that so many comparisons could throw up by chance.",
    "slices": "Each group's lift in each slice, with its 95% interval. A filled dot is a "
    "disparity, allowing for the number of slices. To test whether two slices differ, use compare.",
    "perceived": "Above the diagonal, an item looks better to readers than its reviews "
    "say, and below it, worse. A larger dot stands for more lists.",
    "activity": "Each group's share of the reviews, and their number.",
    "positions": "Each group's share of the reviews at each position of an item. In a group-blind "
    "order, the first positions look much like “all”, unless some groups write in shorter lists "
    "than others. The lift allows for that.",
    "queries": "Each query has its own colour, line and symbol. The measures are weighted by the "
    "attention to each item, so lines that part show how much the order of items matters.",
    "boxes": "Each item gives a group one value. The diamond is the median, the box holds the "
    "middle half of the items, and the line 90% of them. Both ratios follow a group's size.",
}


def write_report(
    measurement: Measurement,
    findings: Findings,
    path: StrPath,
    inputs: Collection[Input],
    *,
    reranking: Result | None = None,
    title: str | None = None,
) -> None:
    """Call `check_report` before the work."""
    with progress("Writing the report"):
        if aliases := disclosure.aliases(measurement):
            measurement = measurement.under(aliases=aliases)
            findings = Findings(
                measurement,
                findings._orders,
                compared=findings._compared,
                spelling=findings._spelling,
            )
        summary = findings._digest
        sizes = digest.sizes(measurement)
        found, remarks = findings._points(most=_MOST_FINDINGS)
        edit = disclosure.without_folders(inputs)
        page = html.render(
            edit=edit,
            title=title or _TITLE,
            headline=findings._claim,
            support=findings._lead.support(is_apart=True) if findings._lead else "",
            chart=opening.figure(findings._lead, summary.rows),
            next_step=findings._steps.spelt(
                partial(disclosure.argument, edit), done="rerank" if reranking else None
            ),
            is_observed=measurement.catalog.dataset.has_exposure,
            inputs=provenance.inputs(measurement),
            date=provenance.today(),
            scope=_scope(measurement, summary, sizes),
            cautions=[*measurement.catalog.dataset.assumptions, *findings.notes],
            findings=found,
            remarks=remarks + summary.omissions,
            sections=[
                *_answers(findings),
                *([reranking_section(reranking, aliases)] if reranking else []),
                *(
                    replace(each, is_folded=True)
                    for each in _evidence(findings._leading, summary, sizes)
                ),
            ],
            warnings=assumptions.data_warnings(measurement),
            assumptions=assumptions.assumptions(measurement),
            config=config(measurement, findings._orders),
            sql="\n".join(
                shell_sql(each.under(with_interval=True), "summary") for each in findings._families
            ),
            versions=f"rfair-sql {__version__} and DuckDB {duckdb.__version__}",
        )
    with whole_file(path, inputs=inputs) as draft:
        draft.write_text(page, encoding="utf-8")


def _scope(measurement: Measurement, summary: digest.Digest, sizes: Sequence[Row]) -> str:
    reviews = sum(row["reviews"] for row in sizes if row["group_by"] == sizes[0]["group_by"])
    items = measurement.engine.value(
        f"SELECT count(DISTINCT item_id) FROM {digest.counted_rows(measurement)}"
    )
    groupings = words.listed(list(split(summary.rows, "grouping")), most=6)
    scope = f"{words.counted(reviews, 'review')} of {words.counted(items, 'item')}"
    scope += f", grouped by {groupings}"
    if queries := summary.rows[0]["queries"]:
        scope += f", under {words.counted(queries, 'query', 'queries')}"
    if slices := summary.rows[0]["slices"]:
        scope += f", in {words.counted(slices, 'slice')} by {measurement.settings['slice_by']}"
    if snapshot := measurement.layout.snapshot:
        scope += f". A review counts once for each {Assumption('', snapshot).code} that holds it"
    if depth := summary.rows[0]["depth"]:
        scope += f". What readers are taken to see: {depth}"
    return f"{scope}."


def _answers(findings: Findings) -> list[Section]:
    sections, measurement = dict(findings._sections), findings._leading
    if told := sections.get("perception"):
        drawn = answer_charts.perceived(digest.ratings(measurement), measurement.request.value_name)
        figure = _figure("From item to item", "perceived", drawn)
        sections["perception"] = Section(told.title, [*told.parts, *figure])
    return list(sections.values())


def _figure(title: str, kind: str, panels: plots.Titled, *, half: bool = False) -> list[Figure]:
    chart = theme.panels(plots.titled(panels))
    return [Figure(title, _CAPTIONS[kind], chart, half)] if panels else []


def _evidence(
    measurement: Measurement, summary: digest.Digest, sizes: Sequence[Row]
) -> list[Section]:
    """A section of charts per grouping, the most skewed items, and the summary's tables."""
    positions = split(digest.positions(measurement), "group_by")
    spreads = split(digest.spreads(measurement), "group_by")
    slice_by = measurement.settings["slice_by"]
    slices = split(digest.slices(measurement) if slice_by else [], "group_by")
    sections, tables = [], []
    for name, rows in split(summary.shown, "group_by").items():
        own_sizes = split(sizes, "group_by")[name]
        flagged = {row["group_name"] for row in rows if row["verdict"] in DISPARITIES}
        unnamed = {row["group_name"] for row in own_sizes if isinstance(row["group_name"], Unnamed)}
        own_sizes = [row for row in own_sizes if row["group_name"] not in unnamed - flagged]
        lead = disclosure.on_unnamed(len(unnamed))
        palette = plots.palette_of(own_sizes, rows)
        if not (drawn := [row for row in rows if row["group_name"] in palette]):
            sections.append(Section(f"By {rows[0]['grouping']}", lead))
            continue
        if slice_by:
            panels = answer_charts.slices(slices[name], palette, slice_by)
            scope = slices[name][0]["under"] + plots.groups_shown(len(panels), len(own_sizes))
            lifts = _figure(f"From slice to slice{scope}", "slices", panels)
        else:
            lifts = _figure("Is the gap more than chance?", "lift", plots.lift(drawn, palette))
        own = positions.get(name, []), spreads.get(name, [])
        parts = _grouping(palette, drawn, lifts, own_sizes, *own)
        sections.append(Section(f"By {rows[0]['grouping']}", [*lead, *parts]))
        tables += summary_tables(drawn)
    figures = [Section("The figures behind the findings", tables)] if tables else []
    return [*sections, *_items(measurement), *figures]


def _grouping(
    palette: plots.Palette,
    summary: Sequence[Row],
    lifts: Sequence[Figure],
    sizes: Sequence[Row],
    positions: Sequence[Row],
    spreads: Sequence[Row],
) -> list[str | Figure]:
    cut = (
        f"Of the {len(sizes):,} groups, {len(palette)} are shown: those with a disparity, then "
        "the largest."
    )
    has_lines = len(split(summary, "query").keys() - {None}) > 1 and summary[0]["slice"] is None
    places = plots.positions(positions, palette) if positions else {}
    return [
        *([cut] if len(sizes) > len(palette) else []),
        *lifts,
        *_figure("Who writes", "activity", plots.activity(sizes, palette), half=True),
        *_figure("Who comes first", "positions", places, half=True),
        *_figure(
            "From query to query",
            "queries",
            plots.queries(summary, palette) if has_lines else {},
        ),
        *_figure("From item to item", "boxes", plots.boxes(spreads, palette)),
    ]


def _items(measurement: Measurement) -> list[Section]:
    rows = digest.skewed_items(measurement, most=_MOST_ITEMS)
    if not rows or measurement.layout.item_id == measurement.layout.reviewer_id:
        return []
    names = _item_names(measurement, [row["item_key"] for row in rows])
    by_grouping = split(rows, "group_by")
    tables = [
        Table(
            ["Item", "Favoured group", "Share of attention", "Share of reviews", "Reviews"],
            [
                [
                    names.get(row["item_key"]) or row["item_key"],
                    row["group_name"],
                    words.percent(row["exposure_share"]),
                    words.percent(row["review_share"]),
                    f"{row['reviews']:,} of {row['item_reviews']:,}",
                ]
                for row in by_grouping[group.name]
            ],
            text_columns=(0, 1),
            title=f"By {fetching.label(measurement, group.name)}",
        )
        for group in measurement.groups
        if group.name in by_grouping
    ]
    lead = (
        "Where one group's share of attention most exceeds its share of the reviews, among items "
        f"with at least {words.counted(measurement.settings['min_reviews'], 'review')}. These are "
        "places to look, not findings: some items look skewed even in a fair shuffle."
    )
    return [Section("The most skewed items", [lead, *tables])]


def _item_names(measurement: Measurement, keys: Sequence[str]) -> dict[str, str]:
    """`name (id)` of each item, where a table of items gives a name."""
    ranking = measurement.ranking
    columns = [
        name for name in ranking.columns.get("items", []) if name.lower() in ("name", "title")
    ]
    if not columns:
        return {}
    named = measurement.engine.rows(
        f"SELECT _rfair_key, {identifier(columns[0])}::VARCHAR FROM {ranking.keyed('items')} "
        f"WHERE _rfair_key IN {literal(keys)}"
    )
    return {key: f"{shorten(name, 70, placeholder='…')} ({key})" for key, name in named if name}
