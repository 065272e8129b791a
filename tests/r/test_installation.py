import json
import re

import pytest

from osa_bridge import r
from osa_bridge.r import installation
from osa_bridge.resources import R_SCRIPTS

ROOT = R_SCRIPTS.parent
WHOLE = {"R": "4.5.0"} | dict.fromkeys(installation.REQUIRED, "5.0-1")


@pytest.fixture
def pretend(tmp_path, monkeypatch):
    """Put a shell script on PATH in place of Rscript."""

    def forget():
        installation.installation.cache_clear()
        installation.why_unavailable.cache_clear()

    def install(versions, ending=""):
        facts = {"home": "/r"} | versions
        lines = [f"printf 'osa_bridge\\t{name}\\t{value}\\n'" for name, value in facts.items()]
        (tmp_path / "Rscript").write_text("\n".join(["#!/bin/sh", "echo Hello", *lines, ending]))
        (tmp_path / "Rscript").chmod(0o700)

    monkeypatch.setattr(installation, "_conda_home", lambda: None)
    monkeypatch.setattr(installation, "find_spec", lambda name: object())
    monkeypatch.delenv("R_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    forget()
    yield install
    forget()


def test_no_r(pretend):
    assert "R was not found. Install R 4.5 or later" in r.why_unavailable()
    assert r.versions() == {}


def test_grain_is_optional(pretend):
    pretend(WHOLE)
    assert r.why_unavailable() is None
    assert r.versions() == WHOLE


def test_an_old_and_incomplete_r(pretend):
    pretend({"R": "4.2.2", "MASS": "7.3-58", "nnet": "7.3", "mice": "3.15.0", "glmnet": "4.1-6"})
    reason = r.why_unavailable()
    assert "R 4.2.2 is too old. Install R 4.5" in reason
    assert "lacks randomForest, bnlearn, glmnet 5.0 or later" in reason
    assert 'install.packages(c("randomForest", "bnlearn", "glmnet"))' in reason


def test_versions_compare_as_numbers(pretend):
    pretend(WHOLE | {"R": "4.10.0"})
    assert r.why_unavailable() is None


def test_an_r_that_crashes(pretend):
    pretend(WHOLE, ending="echo 'libR is missing' >&2; exit 127")
    assert "does not run (libR is missing)" in r.why_unavailable()


def test_no_rpy2(pretend, monkeypatch):
    pretend(WHOLE)
    monkeypatch.setattr(installation, "find_spec", lambda name: None)
    assert re.search("rpy2 is not installed.*pip install", r.why_unavailable())


@pytest.mark.parametrize(
    ("machine", "advice"),
    [("x86_64", "conda-forge r-bnlearn"), ("arm64", 'install.packages(c("bnlearn"), .Library)')],
)
def test_under_conda_bnlearn_comes_from_where_there_is_one(machine, advice, monkeypatch):
    monkeypatch.setattr(installation, "_conda_home", lambda: ROOT)
    monkeypatch.setattr("platform.machine", lambda: machine)
    assert advice in installation.install_command(["bnlearn"], None)


def test_the_lockfile_is_whole_and_in_step_with_the_environment():
    lock = json.loads((ROOT / "renv.lock").read_text())
    packages = lock["Packages"]
    assert {*installation.REQUIRED, "gRain", "gRbase"} <= packages.keys()
    assert {need for entry in packages.values() for need in entry["Requirements"]} <= set(packages)

    locked = {name.lower(): entry["Version"] for name, entry in packages.items()}
    locked["base"] = lock["R"]["Version"]
    pinned = dict(re.findall(r"- r-([\w.]+)=(\S+)", (ROOT / "environment.yml").read_text()))
    assert {"base", *map(str.lower, installation.REQUIRED)} <= pinned.keys()
    for name in pinned.keys() & locked.keys():
        assert locked[name] == pinned[name].replace("_", "-"), name
