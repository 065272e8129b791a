"""What pyproject.toml promises: the package's dependencies, and a wheel with all of its files."""

import ast
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
# loky and pandas import these on the package's behalf.
INDIRECT = {"psutil", "xlsxwriter"}
# These come with an extra, with the pytest that loads the plugin, or with pydantic.
NOT_OURS_TO_INSTALL = {"rpy2", "distributed", "pytest", "pydantic_core"}


def names(requirements):
    return {re.match(r"[\w-]+", each)[0].lower().replace("_", "-") for each in requirements}


def test_the_dependencies_are_exactly_what_the_package_imports():
    modules = set()
    for path in (ROOT / "osa_bridge").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                dotted = [node.module] if hasattr(node, "module") else [a.name for a in node.names]
                modules |= {name.partition(".")[0] for name in dotted}
    modules -= {"osa_bridge", *sys.stdlib_module_names, *NOT_OURS_TO_INSTALL}
    providers = packages_distributions()
    imported = names(providers.get(module, [module])[0] for module in modules)
    assert imported | INDIRECT == names(PROJECT["dependencies"])


def test_the_conda_environment_pins_every_dependency():
    pinned = re.findall(r"- ([\w-]+?)(?:-base)?=", (ROOT / "environment.yml").read_text())
    wanted = names([*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["dev"]])
    assert wanted - set(pinned) == set()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_the_wheel_holds_every_file_of_the_package_its_scripts_and_its_data(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        held = {name.removeprefix("osa_bridge/") for name in wheel.namelist()}
    listing = ["git", "ls-files", "osa_bridge", "r_scripts", "data", ":!data/README.md"]
    tracked = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    assert {name.removeprefix("osa_bridge/") for name in tracked} - held == set()
