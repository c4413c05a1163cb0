"""The manual's examples run and print what it shows, and its links lead somewhere.

A `text` block shows the output of the example before it, with … for what it leaves out. Each
decimal in the paragraph that follows an example is in that output too, once rounded. A formula's
block names no language. `<!-- not run: why -->` above a block exempts it.
"""

import re
import shutil

import pytest

from tests.support import PAGES, ROOT, invoke, run

BLOCK = re.compile(
    r"(<!-- not run: [^\n]+ -->\n)?^```(python|sql|sh|text)\n(.*?)^```\n"
    r"(?=\s*(?:!\[[^\n]*\s*)?((?:[^\s#|`<][^\n]*\n)*))",
    re.M | re.S,
)
PROGRAMS = {"sql": ["duckdb", "-bail", "examples.duckdb"], "sh": ["bash", "-e"]}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A folder as the manual assumes it, and what the demo printed there."""
    folder = tmp_path_factory.mktemp("manual")
    printed = invoke("demo", folder / "rfair-demo")
    invoke("install", folder / "examples.duckdb")
    shutil.copytree(ROOT / "datasets/demo", folder / "datasets/demo")
    (folder / "sql").mkdir()
    shutil.copy(ROOT / "sql/rfair.sql", folder / "sql")
    return folder, printed


def not_printed(shown, printed):
    """The first part of a block that the output lacks at its place. Spacing may differ."""

    def squeezed(text):
        return " ".join(re.sub("─+", "─", text).split())

    rest = squeezed(printed)
    for part in filter(None, map(squeezed, shown.split("…"))):
        found = re.search(rf"(?<![\w.]){re.escape(part)}(?!\w|[.,]\d)", rest)
        if not found:
            return part
        rest = rest[found.end() :]
    return None


def decimals(text):
    return set(re.findall(r"\d+\.\d+", re.sub(r"`[^`]*`", "", text)))


@pytest.mark.parametrize(
    ("shown", "missing"),
    [
        ("a 0.93\n…\nc  2", None),
        ("a 0.9", "a 0.9"),
        ("c 2 … a", "a"),
        ("a 0.93\nc 2", "a 0.93 c 2"),
    ],
)
def test_a_shown_output_must_match_in_digits_and_order(shown, missing):
    assert not_printed(shown, "a   0.93\nb 1\nc 2\n") == missing


# tests/sql/test_shell.py runs that page, in one session and with nothing installed.
@pytest.mark.parametrize(
    "page", [each for each in PAGES if each.name != "shell.md"], ids=lambda page: page.name
)
def test_examples_print_what_the_page_shows(page, prepared, tmp_path, monkeypatch, capsys):
    folder, printed = prepared
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for not_run, language, code, paragraph in BLOCK.findall(page.read_text()):
        if not_run:
            continue
        if language == "text":
            assert not_printed(code, printed) is None, printed
            continue
        if language == "python":
            exec(compile(code, str(page), "exec"), namespace)
            printed = capsys.readouterr().out
        else:
            done = run(*PROGRAMS[language], input=code)
            assert done.returncode == 0, f"{code}\n{done.stderr}"
            printed = done.stdout + done.stderr
        for shown in decimals(paragraph):
            places = len(shown.partition(".")[2])
            assert shown in {f"{float(each):.{places}f}" for each in decimals(printed)}, printed


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"(?m)^#+ (.+)", target.read_text())
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in titles
            ]
