"""Imports run one way, and the command line goes through the façade."""

import ast
from graphlib import TopologicalSorter

from tests.support import ROOT

SOURCE = ROOT / "rfair_sql"
# A package imports only those before it.
LAYERS = [
    *("_base", "_options", "_db", "_io", "_expressions", "_catalog", "_resolve", "_pipeline"),
    *("_infer", "_generate", "_rerank", "_report", "_audit", "spark", "fairranktune", "_cli"),
]
TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text()
    )
    for path in SOURCE.rglob("*.py")
}


def imports(module):
    """The package's own modules that it imports anywhere, inside functions too."""
    found = set()
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names = [f"{node.module}.{each.name}" for each in node.names]
            found |= {name if name in TREES else node.module for name in names}
        elif isinstance(node, ast.Import):
            found |= {each.name for each in node.names}
    return found & TREES.keys() - {module, "rfair_sql"}


def package(module):
    return module.split(".")[1]


MODULES = sorted(TREES.keys() - {"rfair_sql"})


def test_every_module_is_in_a_layer():
    assert [path.name for path in SOURCE.glob("*.py")] == ["__init__.py"]
    assert set(map(package, MODULES)) == set(LAYERS)


def test_a_package_imports_only_those_before_it():
    assert not [
        (module, imported)
        for module in MODULES
        for imported in imports(module)
        if LAYERS.index(package(imported)) > LAYERS.index(package(module))
    ]


def test_the_pipeline_reads_no_file():
    modules = [each for each in MODULES if package(each) == "_pipeline"]
    assert "_io" not in {package(each) for module in modules for each in imports(module)}


def test_there_is_no_cycle():
    order = TopologicalSorter({module: imports(module) for module in MODULES}).static_order()
    assert sorted(order) == MODULES


def test_the_command_line_goes_through_the_facade():
    for module in (each for each in MODULES if package(each) == "_cli"):
        beyond = {
            each for each in imports(module) if package(each) not in ("_base", "_options", "_cli")
        }
        assert beyond <= {"rfair_sql._audit", "rfair_sql.spark._audit"}, module
        attributes = [
            node.attr for node in ast.walk(TREES[module]) if isinstance(node, ast.Attribute)
        ]
        assert not [name for name in attributes if name[0] == "_" and name[1] != "_"], module


def test_the_tests_mirror_the_source():
    folders = {path.relative_to(ROOT).parts[1] for path in (ROOT / "tests").glob("*/**/test_*.py")}
    assert folders == {layer.lstrip("_") for layer in LAYERS} | {"sql", "datasets", "defaults"}
