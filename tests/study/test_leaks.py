"""The standard protocol passes each check. The paper's, which imputes first, must fail them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from osa_bridge.cohort import load_cohort
from osa_bridge.estimators.base import Classifier
from osa_bridge.estimators.imputer import Imputer
from osa_bridge.execution.tasks import FILLED, perform, unpack
from osa_bridge.modelling.registry import METHODS, suited
from osa_bridge.modelling.splits import draw_test_sets
from osa_bridge.results.schema import FitKey
from osa_bridge.study import jobs
from osa_bridge.study.options import choose_settings, new_manifest
from osa_bridge.study.plan import plan
from tests.clinic import DESCRIBED, GRADED, clinic, graded_clinic
from tests.study.helpers import computed

CLASSIFIERS = [name for name in suited(graded=False) if METHODS[name].kind == "classifier"]
CLASSIFIERS += ["tests.study.mylab:pipeline", "tests.study.mylab:searched"]
ENGINES = ["native", pytest.param("r", marks=pytest.mark.r)]


def first_split(raw, protocol, engine, methods):
    """Run one split in this process, and return its predictions."""
    cleaned = load_cohort(raw, **DESCRIBED)
    settings = choose_settings(
        cleaned.cohort.codebook, protocol=protocol, engine=engine, methods=methods, splits=1
    )
    done, manifest = {}, new_manifest("run", cleaned, settings)
    for task in plan(cleaned, manifest, draw_test_sets(cleaned.cohort, settings)):
        if settings.leak_free and not task.key.split:
            continue  # A final model learns from everybody.
        done[task.key] = perform(task, task.needs and done[task.needs].tables[FILLED])
        fit = unpack([done[task.key].tables["fits"]]).iloc[0]
        assert fit["status"] == "ok", fit["notes"]
    parts = [each.tables["predictions"] for each in done.values() if "predictions" in each.tables]
    return unpack(parts).set_index(["subject", "method"])["probability"]


def others_moved(protocol, engine, methods):
    """The methods whose other predictions move when one test subject's answers change."""
    raw = clinic()
    before = first_split(raw, protocol, engine, methods)
    complete = raw[raw["child"].isin(before.index.unique("subject"))].dropna().index[0]
    subject = raw.loc[complete, "child"]
    changes = [
        {"snoring": np.nan, "age": np.nan, "bite": None},
        {"snoring": 5, "sleepy": 0, "bite": "a new kind", "age": 17.25, "weight": 71.5},
    ]
    moved = set()
    for change in changes:
        changed = raw.copy()
        changed.loc[complete, list(change)] = pd.Series(change)
        after = first_split(changed, protocol, engine, methods)
        assert after.index.equals(before.index)
        assert not after[subject].equals(before[subject])
        differs = (after != before).drop(subject, level="subject")
        moved |= set(differs[differs].index.unique("method"))
    return moved


@pytest.mark.parametrize("engine", ENGINES)
def test_one_test_subjects_answers_move_nobody_elses_prediction(engine):
    assert others_moved("standard", engine, CLASSIFIERS) == set()


def test_imputing_first_moves_other_subjects_predictions():
    assert others_moved("paper", "native", ["lda", "gnb"]) == {"lda", "gnb"}


def ages_reaching_a_fit(monkeypatch, protocol, engine):
    """Test subjects' ages, which are unique, among the values that any `fit` was given."""
    seen = set()

    def spy(owner, name):
        original = getattr(owner, name)

        def spying(self, X, *rest):
            seen.update(np.asarray(X, dtype=float).ravel())
            return original(self, X, *rest)

        monkeypatch.setattr(owner, name, spying)

    spy(Classifier, "fit")
    spy(Imputer, "fit_transform")
    raw = clinic()
    raw["age"] += np.arange(len(raw)) * 1e-5
    tested = first_split(
        raw, protocol, engine, ["lda", "lasso", "rf", "gnb", "score"]
    ).index.unique("subject")
    ages = raw.set_index("child")["age"].dropna()
    assert set(ages.drop(tested, errors="ignore")) <= seen
    return set(ages[ages.index.isin(tested)]) & seen


@pytest.mark.parametrize("engine", ENGINES)
def test_no_test_row_reaches_a_fit(monkeypatch, engine):
    assert ages_reaching_a_fit(monkeypatch, "standard", engine) == set()


def test_imputing_first_lets_test_rows_reach_a_fit(monkeypatch):
    assert ages_reaching_a_fit(monkeypatch, "paper", "native")


def test_test_rows_choose_no_item_cut_point_or_rule_for_a_blank(cleaned):
    cohort = cleaned.cohort
    settings = choose_settings(cohort.codebook, protocol="standard", engine="native", splits=1)
    (test,) = draw_test_sets(cohort, settings).values()

    def card(rewritten):
        """The split's card, once these rows' ages and blanks tell their outcomes."""
        answers, case = cohort.answers.copy(), cohort.outcome == 1
        answers.loc[rewritten, "age"] = 20.0 * case
        answers.loc[rewritten & case, "snoring"] = np.nan
        key = FitKey("all", "score", split=1)
        tables = jobs.classification(key, replace(cohort, answers=answers), test, settings)
        return tables["card_items"].to_numpy().tolist(), tables["fits"]["recipe"].item()

    untouched = card(np.zeros_like(test))
    assert card(test) == untouched
    assert card(~test)[0] != untouched[0]


@pytest.mark.parametrize("graded", [False, True], ids=["two classes", "grades"])
def test_test_rows_move_no_calibration_cut_or_selection(graded):
    cleaned = (
        load_cohort(graded_clinic(), **GRADED) if graded else load_cohort(clinic(), **DESCRIBED)
    )
    methods = [name for name in suited(graded) if METHODS[name].kind == "classifier"]
    settings = choose_settings(
        cleaned.cohort.codebook, protocol="standard", engine="native", methods=methods, splits=1
    )
    cohort, test_sets = cleaned.cohort, draw_test_sets(cleaned.cohort, settings)
    test, answers = test_sets[1], cohort.answers.copy()
    answers.loc[test, "age"] += 2
    outcome = cohort.outcome.mask(test, cohort.outcome.max() - cohort.outcome)
    other = replace(cohort, answers=answers, outcome=outcome)
    changed = replace(cleaned, labelled=other, included=np.ones(len(test), dtype=bool))
    before, after = (computed(each, settings, test_sets)[1] for each in (cleaned, changed))

    learned = ["method", "status", "recipe", "selected"]
    pd.testing.assert_frame_equal(before("fits")[learned], after("fits")[learned])
    assert set(before("fits")["status"]) == {"ok"}
    assert before("fits")["selected"].sum() == 1
    # The final models do learn from those rows, which shows that the change was felt.
    assert (before("models")["recipe"] != after("models")["recipe"]).all()
