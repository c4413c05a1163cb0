"""The manual names all that is public and nothing else, and the interfaces agree on options."""

import re

import pytest

from tests import surface
from tests.support import PAGES, ROOT

MANUAL = [page for page in PAGES if page.name != "contributing.md"]
# In code within a sentence: a flag, a macro's call, an option that is given, or a method.
NAME = re.compile(
    r"(?<![\w-])--[a-z][\w-]*|\brfair_\w+(?=\()|\b\w+(?= :=|=[,)]|=$)|(?<=audit\.)\w+"
)
KINDS = "Argument|Attribute|Chart|Function|Macro|Method|Option|Scalar"
REFERENCE = re.compile(rf"(?m)^\| (?:{KINDS})s? \|.*\n((?:\|.*\n)+)")
# Click's own flag, dbt's, the UDF, and a mistake that the manual shows.
UNLISTED = {"--help", "--empty", "rfair_wre_udf", "topk"}
needs_spark = pytest.mark.skipif(not surface.HAS_SPARK, reason="needs the spark extra")


def test_everything_public_is_documented():
    manual = "\n".join(page.read_text() for page in MANUAL)
    code = " ".join(re.findall(r"(?s)```.*?```|`[^`]+`", manual))
    found = {name for name in surface.names() if re.search(rf"(?<![\w-]){name}(?![\w-])", code)}
    assert surface.names() - found == set()


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_every_documented_name_exists(page):
    if page.name == "spark.md" and not surface.HAS_SPARK:
        pytest.skip("needs the spark extra")
    text = re.sub(r"(?s)```.*?```", "", page.read_text())
    named = {name for code in re.findall(r"`([^`]+)`", text) for name in NAME.findall(code)}
    for rows in REFERENCE.findall(text):
        first_cells = " ".join(re.findall(r"(?m)^\|([^|]*)", rows))
        named |= set(re.findall(r"`([a-z]\w*)[`(]", first_cells))
    assert named - surface.names() - UNLISTED == set()


@needs_spark
@pytest.mark.parametrize("name", ["item_fairness", "query_fairness", "summary", "explain"])
def test_spark_takes_the_options_of_load_and_of_the_method_with_their_defaults(name):
    python = surface.python()
    on_spark, method = python[f"rfair_sql.spark.{name}"], python[f"Audit.{name}"]
    on_one_machine = python["Audit.load"] | method | {"item_id": "item_id", "memory_limit": "2GB"}
    assert method.keys() <= on_spark.keys()
    for option in on_spark.keys() - {"group_by", "queries"}:  # An Audit has defaults for those.
        assert on_spark[option] == on_one_machine[option], option


@needs_spark
@pytest.mark.parametrize("name", ["item_fairness", "query_fairness", "summary", "rank_items"])
def test_spark_takes_the_options_that_its_page_lists(name):
    page, listed = (ROOT / "docs/spark.md").read_text(), {}
    options = set()
    for function, arguments, cell in re.findall(r"(?m)^\| `(\w+)\((.*)\)` \|.*\|(.*)\|$", page):
        options = set(re.findall(r"`(\w+)`", cell)) | (options if "Those" in cell else set())
        listed[function] = options | set(re.findall(r"(?<!=)\b\w+", arguments)) | {"memory_limit"}
    assert listed[name] == surface.python()[f"rfair_sql.spark.{name}"].keys()
