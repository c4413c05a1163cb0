"""The manual's examples run, its links lead somewhere, and it names all that is public."""

import os
import re
import shutil

import pytest

from tests import surface
from tests.support import ROOT, rfair, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run: [^\n]+ -->\n)?^```(python|sql|sh)\n(.*?)^```", re.M | re.S)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    assert rfair("demo", cwd=folder).returncode == 0
    assert rfair("install", "examples.duckdb", cwd=folder).returncode == 0
    shutil.copytree(ROOT / "datasets/demo", folder / "datasets/demo")
    (folder / "sql").mkdir()
    shutil.copy(ROOT / "sql/rfair.sql", folder / "sql")
    return folder


# tests/sql/test_shell.py runs that page, in one session and with nothing installed.
@pytest.mark.parametrize(
    "page", [each for each in PAGES if each.name != "shell.md"], ids=lambda page: page.name
)
def test_examples_run(page, prepared, tmp_path, monkeypatch):
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for not_run, language, code in BLOCK.findall(page.read_text()):
        if not_run:
            continue
        if language == "python":
            exec(compile(code, str(page), "exec"), namespace)
        else:
            program = (
                ["duckdb", "-bail", "examples.duckdb"] if language == "sql" else ["bash", "-e"]
            )
            done = run(*program, input=code)
            assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text())
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]


def test_everything_public_is_documented():
    manual = os.linesep.join(page.read_text() for page in PAGES)
    code = " ".join(re.findall(r"(?s)```.*?```|`[^`]+`", manual))
    missing = [
        name
        for name in surface.names()
        if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", code)
    ]
    assert not missing
