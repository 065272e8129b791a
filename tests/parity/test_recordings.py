"""Recordings of functions: by argument, under pytest and from the command line."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import osa_bridge
from osa_bridge import r
from osa_bridge.errors import InputError
from osa_bridge.parity import assert_same, compare_function, functions
from osa_bridge.parity.recording import read_recording

pytestmark = pytest.mark.r
x = np.random.default_rng(0).normal(size=20)


def sd(values):
    return np.std(values, ddof=1)


@pytest.fixture
def lose_r(monkeypatch):
    def lose():
        for module in (r, functions):
            monkeypatch.setattr(module, "why_unavailable", lambda: "R was not found.")
        monkeypatch.setattr(r.session, "exchange", None)

    return lose


def test_a_recording_judges_other_ports_without_r(tmp_path, lose_r):
    file = tmp_path / "answers.parquet"
    centred = "function(x) mean(x - mean(x))"
    assert_same(sd, "sd", [(x,)], probes=True, recording=file, mode="record")
    assert_same(lambda n, rng: rng.normal(size=n), "rnorm", [(99,)], recording=file, mode="record")
    compare_function(np.sum, centred, [(x,)], recording=file, mode="record")
    lose_r()
    assert "as recorded in" in str(assert_same(sd, "sd", [(x,)], probes=True, recording=file))
    assert_same(lambda x: np.mean(x - x.mean()), centred, [(x,)], recording=file)
    assert "(n-1)/n" in str(compare_function(np.std, "sd", [(x,)], recording=file))
    assert compare_function(np.zeros, "rnorm", [(99,)], recording=file).verdict == "different"
    for code, case in [("var", x), ("sd", x * (1 + 1e-15))]:
        with pytest.raises(InputError, match="stale"):
            assert_same(sd, code, [(case,)], recording=file)


def test_a_missing_recording_fails_and_no_other_file_is_replaced(tmp_path):
    file = tmp_path / "answers.parquet"
    with pytest.raises(InputError, match="There is no recording"):
        assert_same(sd, "sd", [(x,)], recording=file)
    file.write_text("precious")
    with pytest.raises(InputError, match="is no recording"):
        assert_same(sd, "sd", [(x,)], recording=file, mode="record")
    assert file.read_text() == "precious"


def test_a_recording_names_versions_and_follows_its_sourced_files(tmp_path):
    first, moved = tmp_path / "first", tmp_path / "moved"
    first.mkdir()
    (first / "main.R").write_text("source(paste0('outer', '.R'))\nfunction(x) spread(x)")
    (first / "outer.R").write_text("source('inner.R')")
    (first / "inner.R").write_text("spread <- function(x) { MASS::ginv(1); sd(x) }\n")
    assert_same(sd, first / "main.R", [(x,)], recording=first / "r.parquet", mode="record")
    shutil.move(first, moved)
    (used,) = {each.implementation for each in read_recording(moved / "r.parquet").answers.values()}
    assert used == f"R {r.versions()['R']}, MASS {r.versions()['MASS']}"
    assert_same(sd, moved / "main.R", [(x,)], recording=moved / "r.parquet")
    (moved / "inner.R").write_text("spread <- mad")
    with pytest.raises(InputError, match=r"stale: .*inner\.R has changed"):
        assert_same(sd, moved / "main.R", [(x,)], recording=moved / "r.parquet")


def test_a_check_shows_that_rs_answer_has_changed(tmp_path):
    code, file = "function(x) sd(x) * getOption('upgrade', 1)", tmp_path / "answers.parquet"
    assert_same(sd, code, [(x,)], probes=True, recording=file, mode="record")
    assert_same(sd, code, [(x,)], probes=True, recording=file, mode="check")
    written = file.read_bytes()
    r.session.evaluate("options(upgrade = 2)")
    try:
        with pytest.raises(AssertionError, match="R's answer has changed"):
            assert_same(lambda x: 2 * sd(x), code, [(x,)], recording=file, mode="check")
    finally:
        r.session.evaluate("options(upgrade = NULL)")
    assert file.read_bytes() == written


def test_writers_that_share_a_file_lose_no_answer(tmp_path):
    def check(number, mode="record"):
        assert_same(np.sqrt, "sqrt", [(number,)], recording=tmp_path / "r.parquet", mode=mode)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(check, range(6)))
    for number in range(6):
        check(number, "replay")


def python(folder, *arguments, **variables):
    variables["PYTHONPATH"] = str(Path(osa_bridge.__file__).parent.parent)
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )


SUITE = """
import numpy as np, pytest
from osa_bridge.parity import assert_same

@pytest.mark.parametrize("name", ["a/b", "A/b", "c", "d"])
def test_own(name):
    assert_same(len, "nchar", [(name,)])
    assert_same(str.upper, "toupper", [(name,)])

@pytest.mark.parametrize("number", range(6))
def test_shared(number):
    assert_same(np.sqrt, "sqrt", [(number,)], recording="shared.parquet")
"""
NO_R = """
import sys
import osa_bridge.r.installation as installation
installation._find_rscript = lambda: None
sys.modules["rpy2"] = None
installation.find_spec = lambda name: None
"""


def test_pytest_records_and_replays_without_r(tmp_path):
    def run(*options):
        plugins = ["-p", "osa_bridge.parity.plugin"]
        return python(
            tmp_path, "-m", "pytest", *plugins, *options, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"
        )

    (tmp_path / "test_port.py").write_text(SUITE)
    assert "10 passed" in run("--r-record").stdout
    recorded = {path: path.read_bytes() for path in tmp_path.rglob("*.parquet")}
    assert len({path.name.lower() for path in recorded}) == 5
    (tmp_path / "conftest.py").write_text(NO_R)
    changed = SUITE.replace('"d"]', '"d", "new"]').replace("range(6)", "range(7)")
    (tmp_path / "test_port.py").write_text(changed)
    said = run().stdout
    assert "2 failed, 10 passed" in said
    assert "There is no recording" in said
    assert "It is stale" in said
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.parquet")} == recorded


def test_the_plugin_imports_nothing_heavy(tmp_path):
    code = "import sys, osa_bridge.parity.plugin; print(*sys.modules)"
    assert not {"numpy", "pandas", "rpy2"} & {*python(tmp_path, "-c", code).stdout.split()}


def test_the_command_compares_a_function(tmp_path):
    (tmp_path / "my_port.py").write_text(
        "import numpy as np\nCASES = [(np.sin(np.arange(12.0)),)]\n"
        "def rank(x): return x.argsort().argsort() + 1\n"
    )
    command = [
        "compare",
        "--candidate",
        "my_port:rank",
        "--function",
        "rank",
        "--cases",
        "my_port:CASES",
    ]
    ran = python(tmp_path, "-m", "osa_bridge", *command, "--record", "r.parquet")
    assert (ran.returncode, ran.stdout[:5]) == (0, "exact"), ran.stderr
    ran = python(tmp_path, "-m", "osa_bridge", *command, "--probes", "ties,few rows")
    assert ran.returncode == 1
    assert 'probe "ties"' in ran.stdout
