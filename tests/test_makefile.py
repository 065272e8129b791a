"""The Makefile's set-up, with shell scripts in place of conda, Python and R."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
UTILITIES = ("cksum", "cp", "find", "grep", "ln", "make", "mkdir", "mktemp", "rm", "test", "touch")
KERNELS = ("osa_bridge/native/forest/gini.py", "osa_bridge/estimators/bayes/levels.py")

# Each stand-in logs its call, and fails if the call or the file it is given matches $FAILING.
STAND_IN = """#!/bin/sh
echo "$0 $*" >>"$LOG"
case "$*" in
  "env create "*)
    mkdir -p "$6/conda-meta" "$6/bin"
    grep -q -e "$FAILING" "$8" && exit 1
    cp "$0" "$6/bin/python"
    cp "$0" "$6/bin/Rscript";;
  "-m venv .venv")
    mkdir -p .venv/bin
    cp "$0" .venv/bin/python;;
  *) ! echo "$*" | grep -q -e "$FAILING";;
esac
"""

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs make")


class Checkout:
    def __init__(self, scratch, tools, name="checkout"):
        self.folder, self._scratch = scratch / name, scratch
        for path in ("Makefile", "environment.yml", "renv.lock", "pyproject.toml", *KERNELS):
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / path, self.folder / path)
        self.bin = scratch / "bin"
        self.bin.mkdir()
        for utility in UTILITIES:
            (self.bin / utility).symlink_to(shutil.which(utility))
        for tool in ("python3", *tools):
            (self.bin / tool).write_text(STAND_IN)
            (self.bin / tool).chmod(0o700)

    def make(self, *arguments, failing="nothing fails"):
        """The calls to the stand-ins, a line each. What make printed is in `said`."""
        log = self._scratch / "log"
        log.write_text("")
        environment = {"PATH": self.bin, "HOME": self._scratch, "LOG": log, "FAILING": failing}
        ran = subprocess.run(
            ["make", "-s", *arguments],
            cwd=self.folder,
            env={name: str(value) for name, value in environment.items()},
            capture_output=True,
            text=True,
        )
        assert (ran.returncode, ran.stderr) == (0, "")
        self.said = ran.stdout
        return log.read_text()

    def edit(self, path):
        """Make every other file a minute older, since some makes count whole seconds."""
        for other in self.folder.rglob("*"):
            before = other.stat().st_mtime - 60
            os.utime(other, (before, before))
        (self.folder / path).touch()


@pytest.mark.parametrize(("tool", "name"), [("micromamba", "plain"), ("conda", "with space")])
def test_conda_builds_the_environment_once(tmp_path, tool, name):
    checkout = Checkout(tmp_path, [tool], name)
    first = checkout.make("replicate")
    assert first.count("env create") == 1
    assert checkout.folder.joinpath(".conda").is_symlink() == (" " in name)
    (again,) = checkout.make("replicate").splitlines()
    assert again.startswith(".conda/bin/python -m osa_bridge replicate")
    assert first.endswith(f"{again}\n")


def test_where_conda_lacks_bnlearn_the_lockfile_supplies_it(tmp_path):
    checkout = Checkout(tmp_path, ["conda"])
    calls = checkout.make("replicate", failing="r-bnlearn")
    assert calls.count("env create") == 2
    assert ".conda/bin/Rscript --vanilla r_scripts/restore.R" in calls
    assert ".conda/bin/python -m osa_bridge replicate" in calls


@pytest.mark.parametrize("name", ["plain", "with space"])
def test_where_conda_cannot_solve_it_says_so_and_goes_on_in_a_venv(tmp_path, name):
    checkout = Checkout(tmp_path, ["conda"], name)
    calls = checkout.make("replicate", failing="rpy2")
    assert "conda could not build the environment. Going on in .venv" in checkout.said
    assert ".venv/bin/python -m osa_bridge replicate --engine auto" in calls
    assert checkout.make("env") == ""
    shutil.rmtree(checkout.folder / ".conda")
    assert ".conda/bin/python -m osa_bridge replicate" in checkout.make("replicate")


def test_a_failed_r_package_stops_nothing_and_its_retry_keeps_the_environment(tmp_path):
    checkout = Checkout(tmp_path, ["conda"])
    assert "osa_bridge replicate" in checkout.make("replicate", failing="restore.R")
    assert "delete .conda/.ready" in checkout.said
    (checkout.folder / ".conda/.ready").unlink()
    retry = checkout.make("env")
    assert ("restore.R" in retry, "env create" in retry) == (True, False)


def test_an_environment_outlives_the_tool_that_made_it(tmp_path):
    checkout = Checkout(tmp_path, ["conda"])
    checkout.make("env")
    (checkout.bin / "conda").unlink()
    checkout.edit("environment.yml")
    assert checkout.make("test").startswith(".conda/bin/python -m pytest")


def test_a_make_that_ignores_the_makefiles_path_still_runs_the_environments_r(tmp_path):
    checkout = Checkout(tmp_path, ["conda", "Rscript"])
    # A variable on the command line overrides the Makefile's, which is how make 3.81 behaves.
    calls = checkout.make("lint", f"PATH={checkout.bin}")
    assert calls.count("Rscript") == calls.count(".conda/bin/Rscript") == 2


@pytest.mark.parametrize("tools", [[], ["Rscript"]], ids=["no R", "an R that rpy2 refuses"])
def test_without_conda_rpy2_is_tried_where_there_is_an_r(tmp_path, tools):
    checkout = Checkout(tmp_path, tools)
    calls = checkout.make("replicate", failing=r"\[r\]")
    assert (".[r]" in calls) == ("rpy2 could not be installed" in checkout.said) == bool(tools)
    assert ".venv/bin/python -m osa_bridge replicate" in calls


@pytest.mark.parametrize("edited", KERNELS)
def test_editing_a_kernel_in_any_folder_clears_numbas_cache(tmp_path, edited):
    checkout = Checkout(tmp_path, [])
    checkout.make("env")
    cached = [(checkout.folder / path).with_suffix(".nbi") for path in KERNELS]
    for path in cached:
        path.touch()
    checkout.make("env")
    assert all(path.exists() for path in cached)
    checkout.edit(edited)
    checkout.make("env")
    assert not any(path.exists() for path in cached)
