"""Imports point one way, and importing the package starts nothing heavy."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import osa_bridge
from osa_bridge.modelling.registry import METHODS

PACKAGE = Path(osa_bridge.__file__).parent
LAYERS = [
    "__main__", "cli", "parity", "study", "paper", "report", "modelling", "execution",
    "cohort", "cluster", "r", "native", "estimators",
    "explore", "results", "wording", "resources", "parameters", "errors", "lazy",
]  # fmt: skip


def imports(by_text=True):
    """Each module's dotted name, with every name that it imports at any depth."""
    found = {}
    for path in PACKAGE.rglob("*.py"):
        names = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
            elif isinstance(node, ast.Constant) and isinstance(node.value, str) and by_text:
                names |= set(re.findall(r"^(osa_bridge[\w.]+):", node.value))
        found[".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)] = names
    del found["osa_bridge.__init__"]
    return found


def layer(name):
    parts = name.split(".")
    return parts[1] if parts[0] == "osa_bridge" and parts[1:] and parts[1] in LAYERS else None


def test_imports_point_down_the_layers():
    upward = [
        (module, name)
        for module, names in imports().items()
        for name in names
        if layer(name) and LAYERS.index(layer(name)) < LAYERS.index(layer(module))
    ]
    assert upward == []


def test_no_modules_import_each_other_in_a_circle():
    graph = imports(by_text=False)
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= graph.keys()


def test_only_the_r_package_imports_rpy2():
    users = {m for m, names in imports().items() if any(n.startswith("rpy2") for n in names)}
    assert {layer(module) for module in users} == {"r"}


def test_only_the_registry_and_the_paper_name_a_method():
    # An R package, a table, a column and one of mice's methods may share a method's name.
    homonyms = {"nnet", "mice", "svd", "emd", "density", "mapper", "polr"}
    naming = {
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and node.value in METHODS.keys() - homonyms
    }
    assert {name for name in naming if not name.startswith("paper/")} == {"modelling/registry.py"}


def test_importing_the_package_and_its_command_line_starts_nothing_heavy():
    code = "import sys, osa_bridge.cli, osa_bridge.r, osa_bridge.native; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"rpy2", "numba", "pandas", "sklearn", "matplotlib"} & set(loaded)
