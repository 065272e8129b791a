"""Each command's messages and exit status."""

import sys

import pandas as pd
import pytest

import osa_bridge
from osa_bridge import r
from osa_bridge.cli import main
from osa_bridge.execution.tasks import without_result
from osa_bridge.study import pipeline
from tests.clinic import DESCRIBING, clinic

QUICK = ["--engine", "native", "--methods", "lda", "--splits", "1", "--jobs", "1"]


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, in a folder that holds clinic.csv."""
    monkeypatch.chdir(tmp_path)
    clinic().rename(columns={"snoring": "[bold]snoring"}).to_csv("clinic.csv", index=False)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["osa-bridge", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, "".join(capsys.readouterr())

    return call


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--methods", "lda,rff"], 'There is no method "rff". Did you mean "rf"?'),
        (["--subsets", "survey"], 'There is no subset "survey". The choices are: all.'),
        (["--splits", "0"], "--splits must be between 1 and 1,000, not 0."),
        (["--jobs", "0"], "--jobs must be 1 or more"),
        (["--seed", "-1"], "--seed must be 0 or more"),
        (["--prevalence", "5"], "such as 0.05 for 5%"),
        (["--engine", "native", "--tune-in", "r"], "--tune-in r needs the R engine"),
        (["--protocol", "fast"], "The choices are: paper, standard."),
    ],
)
def test_a_bad_option_is_named_before_anything_is_written(command, tmp_path, options, message):
    status, output = command("run", "clinic.csv", *DESCRIBING, *options)
    assert (status, message in output) == (2, True), output
    assert not (tmp_path / "results").exists()


def test_without_r_auto_takes_the_twins_and_r_says_how_to_get_it(command, monkeypatch):
    monkeypatch.setattr(r, "why_unavailable", lambda: "R is not installed.", raising=False)
    status, output = command("run", "clinic.csv", *DESCRIBING, "--engine", "r")
    assert (status, output) == (2, "R is not installed. Or run without R: --engine native\n")
    status, output = command("run", "clinic.csv", *DESCRIBING, *QUICK[2:])
    assert status == 0
    assert "Engine: native" in output
    assert "[bold]snoring" in output


def test_a_failed_fit_gives_status_1_and_a_repeat_mends_it(command, monkeypatch):
    def fail_everything(tasks, *_):
        return {task.key: without_result(task.key, "failed", "It broke.") for task in tasks}

    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "execute", fail_everything)
        status, output = command("run", "clinic.csv", *DESCRIBING, *QUICK)
    assert (status, "lda on all: failed in 2 fits. It broke." in output) == (1, True)
    assert command("run", "clinic.csv", *DESCRIBING, *QUICK)[0] == 0


@pytest.mark.parametrize("arguments", [["init", "clinic.csv"], ["simulate"]])
def test_an_existing_file_is_replaced_only_by_force(command, tmp_path, arguments):
    (tmp_path / "mine.toml").write_text("my edits")
    status, output = command(*arguments, "--out", "mine.toml")
    assert (status, "--force" in output) == (2, True)
    assert (tmp_path / "mine.toml").read_text() == "my edits"
    assert command(*arguments, "--out", "mine.toml", "--force")[0] == 0
    assert "format = 1" in (tmp_path / "mine.toml").read_text()


def test_predict_writes_a_workbook_when_asked(command):
    command("run", "clinic.csv", *DESCRIBING, *QUICK)
    arguments = ["results/clinic", "clinic.csv", "--method", "LDA", "--out", "risks.xlsx"]
    status, output = command("predict", *arguments)
    assert (status, "not a diagnosis" in output) == (0, True)
    assert (
        pd.read_excel("risks.xlsx", engine="calamine")["subject"].tolist()
        == clinic()["child"].tolist()
    )


@pytest.mark.r
def test_replicate_names_the_package_behind_each_r_fit(command):
    methods = "lda,qda,lr,rf,tan,dt"
    status, output = command(
        "replicate", "--methods", methods, "--subsets", "craniofacial", "--splits", "1"
    )
    assert (status, "synthetic" in output) == (0, True)
    fits = osa_bridge.load("results/replicate").fits.set_index("method")
    packages = {
        "lda": "MASS",
        "qda": "MASS",
        "lr": "glmnet",
        "rf": "randomForest",
        "tan": "bnlearn",
    }
    for method, package in packages.items():
        assert fits.loc[method, "engine"] == "r"
        assert fits.loc[method, "implementation"].startswith(f"{package} {r.versions()[package]}")
    assert fits.loc["dt", "engine"] == "native"


def test_no_command_overwrites_its_own_input_even_by_force(command, tmp_path):
    before = (tmp_path / "clinic.csv").read_bytes()
    assert command("run", "clinic.csv", *DESCRIBING, *QUICK)[0] == 0
    (tmp_path / "link.csv").symlink_to("clinic.csv")
    for start in (["init"], ["predict", "results/clinic", "--method", "lda"]):
        status, output = command(*start, "clinic.csv", "--out", "link.csv", "--force")
        assert (status, "own input" in output) == (2, True)
    assert (tmp_path / "clinic.csv").read_bytes() == before


@pytest.mark.parametrize("outcome", [[], ["--outcome", "absent"]], ids=["summary", "error"])
def test_control_characters_in_a_column_name_are_spelt_out(command, outcome):
    raw = clinic().rename(columns={"snoring": "\x1b[2Jsnoring\x9b\u202e"})
    raw.to_csv("clinic.csv", index=False)
    _, output = command("run", "clinic.csv", *DESCRIBING, *QUICK, *outcome)
    assert r"\x1b[2Jsnoring" in output
    assert not {"\x1b", "\x9b", "\u202e"} & set(output)


def test_every_column_that_was_left_out_is_named(command):
    constant = {f"unused_{letter}": 1 for letter in "abcdefghijkl"}
    clinic().assign(**constant).to_csv("clinic.csv", index=False)
    _, output = command("run", "clinic.csv", *DESCRIBING, *QUICK)
    assert [name for name in constant if name not in output] == []
