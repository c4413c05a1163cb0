"""How each expected table of the synthetic market is asked for."""

from tests.support import expected, real

_SUMMARY = {"top_k": 8, "with_interval": True}
CASES = {
    "summary": ("summary", "reviews", _SUMMARY),
    "pooled": (
        "summary",
        "reviews",
        _SUMMARY | {"queries": "searches", "pooled": True, "query_weight": "frequency"},
    ),
    "ties": ("summary", "reviews", _SUMMARY | {"order_by": "votes desc", "ties": "share"}),
    "explain": ("explain", "reviews", {"top_k": 8, "given": "length"}),
    "explain_two": ("explain", "reviews", {"top_k": 8, "given": ["length", "stars"]}),
    "snapshots": ("summary", "weeks", _SUMMARY | {"snapshot": "week"}),
    "slices": ("summary", "reviews", _SUMMARY | {"items": "items", "slice_by": "city"}),
    "compare": (
        "compare",
        "weeks",
        {"top_k": 8, "snapshot": "week", "slice_by": "week >= 4", "baseline": "false"},
    ),
    "impressions": (
        "summary",
        "reviews",
        {"with_interval": True, "impressions": "impressions", "review_id": "review_id"},
    ),
    "perceived": ("perceived", "reviews", {"top_k": 8, "value": "stars"}),
}


def file(name):
    return str(real(f"data/market/{name}.parquet"))


def case(name):
    """The method, its source and options, and the table that it must give."""
    method, source, options = CASES[name]
    wanted = expected(f"refined/market_{name}.csv")
    options = options | {"reviewers": "reviewers"}
    files = options.keys() & {"queries", "items", "reviewers", "impressions"}
    options |= {option: file(options[option]) for option in files}
    if "group_by" in wanted:
        options["group_by"] = list(wanted.group_by.unique())
    return method, file(source), options, wanted
