"""A user's classifier joins a study as module:factory."""

import json
import sys

import numpy as np
import pytest

import osa_bridge
from osa_bridge import InputError
from osa_bridge.results.metrics import auc
from tests.clinic import DESCRIBED, DESCRIBING, assert_same_results, cli, clinic

SEARCHED = "tests.study.mylab:searched"
OWN_FILE = """
from sklearn.neighbors import KNeighborsClassifier
from sizes import neighbours

def make():
    return KNeighborsClassifier(neighbours())
"""


def study(out, methods, **options):
    return osa_bridge.run(
        clinic(), **DESCRIBED, out=out, engine="native", methods=methods, splits=2, **options
    )


def test_a_search_with_unseeded_parts_is_repeatable_reported_and_can_predict(tmp_path):
    run = study(tmp_path / "a", ["lda", SEARCHED], jobs=1)
    assert_same_results(run, study(tmp_path / "b", ["lda", SEARCHED], jobs=2))
    fits = run.fits[run.fits["method"] == SEARCHED]
    assert {json.loads(each)["min_samples_leaf"] for each in fits["parameters"]} <= {3, 6}
    assert SEARCHED in (run.folder / "report.html").read_text("utf-8")
    new = clinic(200, seed=3)
    risks = osa_bridge.predict(run, new, SEARCHED).risks["probability"].fillna(0.4)
    assert auc(new["osa"] == "yes", risks) > 0.65


def test_an_edit_to_its_code_refits_it_alone_and_a_folder_never_imports_it(tmp_path):
    clinic().to_csv(tmp_path / "clinic.csv", index=False)
    (tmp_path / "own.py").write_text(OWN_FILE)
    options = [*DESCRIBING, "--engine", "native", "--methods", "lda,own:make", "--splits", "1"]
    fits = []
    for neighbours in (5, 15):
        (tmp_path / "sizes.py").write_text(f"def neighbours():\n    return {neighbours}\n")
        ran = cli("run", "clinic.csv", *options, "--out", "out", "--jobs", "1", cwd=tmp_path)
        assert ran.returncode == 0, ran.stderr
        fits.append(osa_bridge.load(tmp_path / "out").fits.set_index("method"))
        assert json.loads(fits[-1].at["own:make", "parameters"])["n_neighbors"] == neighbours
    np.testing.assert_array_equal(*(each.at["lda", "seconds"] for each in fits))

    (tmp_path / "own.py").write_text("open('imported', 'w')")
    assert cli("report", "out", "--jobs", "1", cwd=tmp_path).returncode == 0
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("tests.study.mylab:without_risks", "lacks fit or predict_proba"),
        ("tests.study.mylab:absent", "Cannot import"),
        ("mylab.py:make", "Write it as module:factory"),
    ],
)
def test_an_unusable_estimator_is_refused_before_any_fit(tmp_path, monkeypatch, name, cause):
    monkeypatch.setattr(sys, "path", [*sys.path])
    with pytest.raises(InputError, match=cause):
        study(tmp_path / "out", [name])
    assert not (tmp_path / "out").exists()
