"""--format markdown, read back by a Markdown parser."""

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from tests.support import invoke

LABELS = [
    *("a|b", "a\\|b", "**bold**", "_x_ y_z", "`code`", "<img src=x>", "[a](http://b.c)", "~~x~~"),
    *("&amp;", "$x$", "# h", "@team", "#12", "end\\"),
]


def parsed(text):
    """The text of each cell, heading and paragraph, and the kinds of markup within them."""
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    lines = [
        [each for each in token.children if each.content != "<!-- -->"]
        for token in tokens
        if token.type == "inline"
    ]
    kinds = {each.type for line in lines for each in line} | {each.type for each in tokens}
    return ["".join(each.content for each in line) for line in lines], kinds


@pytest.fixture
def flags(tmp_path):
    rows = [(item, n + 1, label) for item in range(25) for n, label in enumerate([*LABELS, "a\nb"])]
    pd.DataFrame(rows, columns=["item_id", "position", "g"]).to_parquet(tmp_path / "r.parquet")
    return [tmp_path / "r.parquet", "--group-by", "g", "--format", "markdown"]


@pytest.mark.parametrize(
    "command", [["audit"], ["audit", "--level", "item"], ["explain", "--given", "position > 5"]]
)
def test_labels_stay_text(flags, command):
    printed = invoke(*command, *flags)
    texts, kinds = parsed(printed)
    assert {*LABELS, "a\\nb"} <= set(texts)
    assert "table_open" in kinds
    assert not kinds & {
        "em_open",
        "code_inline",
        "html_inline",
        "html_block",
        "link_open",
        "s_open",
    }
    assert "@team" not in printed and "#12" not in printed
    assert ("the first 200 of 375 rows" in printed) == ("item" in command)


def test_a_rerankings_account_is_one_block(flags):
    printed = invoke("rerank", *flags[:2], "CASE WHEN position < 4 THEN '```' END AS g", *flags[3:])
    (block,) = MarkdownIt().parse(printed)
    assert "Lift before" in block.content and "```" in block.content
