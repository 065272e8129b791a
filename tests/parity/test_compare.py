"""`compare` as a user meets it: its folder, its page, its recordings and its failures."""

import os
import signal
import subprocess
import time

import pytest
from sklearn.linear_model import LogisticRegression

import osa_bridge
from osa_bridge import InputError, native, r
from osa_bridge.modelling.registry import COMPARABLE
from osa_bridge.parity import assert_parity
from osa_bridge.parity.recording import STAND_IN_ANSWERS, read_recording
from osa_bridge.resources import R_SCRIPTS
from tests.clinic import COMMAND, DESCRIBED, cli, clinic

LDA = {"methods": "lda", "subsets": "craniofacial", "replay": STAND_IN_ANSWERS, "jobs": 1}
LDA_OPTIONS = [word for name, value in LDA.items() for word in (f"--{name}", str(value))]
GLM = R_SCRIPTS / "examples" / "glm.R"


@pytest.fixture
def no_r(monkeypatch):
    monkeypatch.setattr(r, "why_unavailable", lambda: "R was not found. Install it.")


def unpenalised():
    return LogisticRegression(C=float("inf"), solver="newton-cholesky", tol=1e-12)


def test_without_r_every_twin_passes_on_the_recording(no_r, tmp_path):
    osa_bridge.compare(out=tmp_path, jobs=1)
    run = osa_bridge.load(tmp_path)
    assert len(run.parity) == 3 * len(COMPARABLE)
    unjudged = run.parity[~run.parity["verdict"].isin(["exact", "equivalent"])]
    assert set(unjudged["verdict"]) == {"not_comparable"}
    refused = unjudged[unjudged["method"] != "lasso_regressor"]
    assert set(refused["method"]) == {"qda", "lr", "glm"}
    assert "craniofacial" not in set(refused["subset"])
    # On the other two subsets R's lasso keeps no column.
    assert set(unjudged.drop(refused.index)["subset"]) == {"survey", "craniofacial"}
    page = (tmp_path / "report.html").read_text("utf-8")
    for expected in ("R was not run", "difference from the reference"):
        assert expected in page
    assert "Time per fit" not in page


def test_without_r_a_users_cohort_is_told_how_to_get_it(no_r):
    with pytest.raises(InputError, match=r"Install it\..*--replay"):
        osa_bridge.compare(clinic(), **DESCRIBED)


def test_a_repeated_command_judges_the_candidates_latest_code(tmp_path):
    port = tmp_path / "my_port.py"
    for code, status, verdict in (("QDA as make", 1, "different"), ("LDA as make  ", 0, "exact")):
        port.write_text(f"from osa_bridge.native import {code}\n")
        ran = cli("compare", "--candidate", "my_port:make", *LDA_OPTIONS, cwd=tmp_path)
        assert ran.returncode == status, ran.stderr
        assert f"lda  craniofacial  {verdict}" in ran.stdout
        folder = tmp_path / "results" / "compare"
        assert list(osa_bridge.load(folder).parity["verdict"]) == [verdict]


def test_subjects_are_named_in_the_table_but_not_in_what_is_shared(tmp_path):
    run = osa_bridge.compare(candidate=native.QDA, out=tmp_path, **LDA)
    assert "synthetic-" in run.parity["explanation"].item()
    for shared in (tmp_path / "report.html", *tmp_path.glob("tables/*")):
        assert "synthetic-" not in shared.read_text("utf-8")


def test_a_crash_is_a_verdict_and_leaves_no_earlier_figure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    osa_bridge.compare(candidate=native.LDA, **LDA)
    (tmp_path / "crashing.py").write_text("import os\ndef make(): os._exit(9)\n")
    run = osa_bridge.compare(candidate="crashing:make", **LDA)
    assert run.parity["verdict"].item() == "different"
    assert "process died" in run.parity["explanation"].item()
    assert not list(run.folder.glob("figures/*"))


def test_a_studys_folder_is_left_alone(tmp_path):
    study = osa_bridge.compare(candidate=native.LDA, out=tmp_path, **LDA).manifest
    before = study.model_copy(update={"command": "run"}).model_dump_json()
    (tmp_path / "manifest.json").write_text(before)
    with pytest.raises(InputError, match="was made by `run`, and `compare` leaves it alone"):
        osa_bridge.compare(out=tmp_path, **LDA)
    assert (tmp_path / "manifest.json").read_text() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"candidate": "a:b", "methods": None}, "Say which method"),
        ({"candidate": "my_port.py"}, "module:factory"),
        ({"candidate": "no_such_module:make"}, "Cannot import"),
        ({"candidate": 3}, "Give an estimator"),
        ({"methods": "knn"}, 'no R method "knn"'),
        ({"parameters": {"priors": 1}}, 'Did you mean "prior"'),
        ({"reference": "absent.R"}, "no R script"),
        ({"seed": 2}, "has no answer for lda on craniofacial.*seed 1"),
        ({"replay": __file__}, "not a recording"),
        ({"record": "new.parquet"}, "cannot be used with --replay"),
        ({"rows": 3}, "--rows"),
    ],
)
def test_bad_options_say_the_way_out(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        osa_bridge.compare(out=tmp_path, **LDA | options)


@pytest.mark.r
def test_a_large_cohort_is_sampled_and_says_so(tmp_path):
    options = {"methods": "svd", "probes": False, "out": tmp_path}
    run = osa_bridge.compare(clinic(2_000), **DESCRIBED, **options)
    used = int(run.manifest.procedure[0].partition("a stratified sample of ")[2].split()[0])
    assert used == pytest.approx(500, abs=5)
    assert len(run.table("agreement")) < 5 * (used + 20)


def test_a_call_that_compared_nothing_does_not_exit_0(tmp_path):
    options = ["--methods", "qda", "--subsets", "survey", "--replay", STAND_IN_ANSWERS]
    ran = cli("compare", "--candidate", "sys:exit", *options, cwd=tmp_path)
    assert ran.returncode == 1
    assert "Nothing was compared" in ran.stdout


@pytest.mark.r
def test_a_users_cohort_is_compared_with_live_r(tmp_path):
    run = osa_bridge.compare(clinic(), **DESCRIBED, splits=1, probes=False, out=tmp_path, jobs=1)
    assert list(run.parity["method"]) == list(COMPARABLE)
    assert set(run.parity["verdict"]) <= {"exact", "equivalent"}
    assert (run.parity[["reference_seconds", "candidate_seconds"]] > 0).all(axis=None)
    assert "Time per fit" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.r
def test_an_r_script_is_recorded_and_replayed_until_it_changes(tmp_path, request):
    script, answers = tmp_path / "glm.R", tmp_path / "answers.parquet"
    script.write_text(GLM.read_text())
    options = {"data": clinic(), **DESCRIBED, "reference": script}
    said = assert_parity(unpenalised, **options, record=answers)["explanation"].item()
    assert "Blanks were filled with training medians or modes, as the candidate refuses" in said
    header = read_recording(answers).header
    assert header.patient_data
    assert header.versions["R"] == r.versions()["R"]
    with pytest.raises(InputError, match="is no recording"):
        assert_parity(unpenalised, **options, record=script)

    request.getfixturevalue("no_r")
    assert_parity(unpenalised, **options, replay=answers)
    with pytest.raises(AssertionError, match="different"):
        assert_parity(LogisticRegression, **options, replay=answers)
    with pytest.raises(InputError, match="has no answer"):
        assert_parity(unpenalised, **options | {"data": clinic(seed=1)}, replay=answers)
    script.write_text(GLM.read_text().replace("binomial", 'binomial("probit")'))
    with pytest.raises(InputError, match="has no answer"):
        assert_parity(unpenalised, **options, replay=answers)


@pytest.mark.r
@pytest.mark.parametrize(
    ("body", "reason"),
    [("tools::pskill(Sys.getpid(), 9)", "process died"), ("misspelt(x)", "misspelt")],
)
def test_r_that_crashes_or_errs_passes_nothing(body, reason, tmp_path):
    script = tmp_path / "broken.R"
    script.write_text(f"fit <- function(x, y) {body}\npredict <- function(model, x) 0\n")
    with pytest.raises(AssertionError, match=f"inconclusive.*{reason}"):
        assert_parity(unpenalised, data=clinic(), **DESCRIBED, reference=script, splits=1)


@pytest.mark.r
def test_ctrl_c_ends_a_fit_that_never_would(tmp_path):
    (tmp_path / "endless.R").write_text(
        'fit <- function(x, y) { writeLines(as.character(Sys.getpid()), "pid"); '
        'file.create("started"); repeat Sys.sleep(1) }\npredict <- function(model, x) 0\n'
    )
    options = ["--reference", "endless.R", "--candidate", "osa_bridge.native:LDA", "--jobs", "1"]
    with subprocess.Popen(
        [*COMMAND, "compare", *options], cwd=tmp_path, stderr=subprocess.PIPE
    ) as ran:
        while not (tmp_path / "started").exists():
            assert ran.poll() is None
            time.sleep(0.1)
        ran.send_signal(signal.SIGINT)
        assert b"Traceback" not in ran.communicate(timeout=60)[1]
    assert ran.returncode == 130
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)
